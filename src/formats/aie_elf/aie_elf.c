#include "formats/aie_elf/aie_elf.h"

#include "formats/aie_elf/control_code.h"
#include "formats/aie_elf/elf_file.h"
#include "formats/uuid.h"
#include "sim/kernel/image.h"

#include <stdio.h>

enum {
    ABI_AIE2P = 69,
    ABI_VERSION_MODULE = 0x02,
    ABI_VERSION_SELF_CONTAINED = 0x21,
    PATCH_MASKED_32_BITS = 3, /* the symbol's size is the mask */
    PATCH_64_BITS = 8,
    NOTE_UUID = 4,
    NOTE_COLUMNS = 6,
};

struct writer {
    struct elf_file elf;
    unsigned patch_symbols, relocations;
    unsigned code; /* the section of control code that is being written */
};

struct label {
    char text[32];
};

static struct label numbered(const char *prefix, unsigned number)
{
    struct label label;
    snprintf(label.text, sizeof label.text, "%s%u", prefix, number);
    return label;
}

static unsigned add_program_section(struct writer *writer, const char *name)
{
    Elf32_Shdr header = {.sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC | SHF_EXECINSTR};
    return elf_add_section(&writer->elf, name, header);
}

static void start_file(struct writer *writer)
{
    writer->patch_symbols = elf_add_symbol_table(&writer->elf, ".dynsym", ".dynstr", SHT_DYNSYM);
    Elf32_Shdr header = {
        .sh_type = SHT_RELA, .sh_link = writer->patch_symbols, .sh_entsize = sizeof(Elf32_Rela)};
    writer->relocations = elf_add_section(&writer->elf, ".rela.dyn", header);
}

/* Has the code write a register with the value that XRT knows by `name`. */
static void add_patched_write(struct writer *writer, unsigned offset, const char *name)
{
    bool is_count = offset == REGISTER_COUNT;
    Elf32_Sym symbol = {.st_info = ELF32_ST_INFO(STB_GLOBAL, STT_OBJECT),
                        .st_shndx = (uint16_t)writer->code};
    if (is_count)
        symbol.st_size = UINT32_MAX;
    else if (offset == REGISTER_SCRATCHPAD)
        symbol.st_size = SCRATCHPAD_SIZE;
    unsigned index = elf_add_symbol(&writer->elf, writer->patch_symbols, name, symbol);
    Elf32_Rela relocation = {
        .r_offset = control_code_add_write(&writer->elf.contents[writer->code], offset,
                                           is_count ? COUNT_UNSET : 0),
        .r_info = ELF32_R_INFO(index, is_count ? PATCH_MASKED_32_BITS : PATCH_64_BITS),
    };
    bytes_append(&writer->elf.contents[writer->relocations], &relocation, sizeof relocation);
}

/* XRT looks for an argument's symbol by the argument's name, and then by its index. */
static void add_argument_writes(struct writer *writer, unsigned first_index, unsigned count,
                                bool with_scratchpad)
{
    for (unsigned i = 0; i < count; i++)
        add_patched_write(writer, REGISTER_FIRST_ARGUMENT + i * REGISTER_SIZE,
                          numbered("", first_index + i).text);
    if (with_scratchpad)
        add_patched_write(writer, REGISTER_SCRATCHPAD, "scratch-pad-ctrl");
}

static void add_note(struct writer *writer, const char *section, uint32_t type, const void *data,
                     uint32_t size)
{
    unsigned index = elf_add_section(&writer->elf, section, (Elf32_Shdr){.sh_type = SHT_NOTE});
    struct bytes *note = &writer->elf.contents[index];
    bytes_append(note, &(Elf32_Nhdr){sizeof "XRT", size, type}, sizeof(Elf32_Nhdr));
    bytes_append(note, "XRT", sizeof "XRT");
    bytes_append(note, data, size);
}

static void finish_file(struct writer *writer, uint8_t abi_version, struct bytes *file)
{
    elf_write(&writer->elf, ABI_AIE2P, abi_version, file);
    struct uuid uuid = uuid_of_content(file->data, file->size);
    add_note(writer, ".note.xrt.UID", NOTE_UUID, &uuid, sizeof uuid);
    file->size = 0;
    elf_write(&writer->elf, ABI_AIE2P, abi_version, file);
    elf_free(&writer->elf);
}

/* XRT reads the signature from a C++ name and refuses any type there but a pointer. It lets a
 * program set such an argument to a scalar all the same. */
static unsigned add_signature(struct writer *writer, unsigned symbols, const struct kernel *kernel)
{
    char name[NAME_SIZE + 2 * MAX_KERNEL_ARGUMENTS + 16];
    char *end = name + sprintf(name, "_Z%zu%s", strlen(kernel->name), kernel->name);
    for (unsigned i = 0; i <= kernel_passed_arguments(kernel); i++)
        end = stpcpy(end, "Pv");
    Elf32_Sym symbol = {.st_info = ELF32_ST_INFO(STB_WEAK, STT_FUNC)};
    return elf_add_symbol(&writer->elf, symbols, name, symbol);
}

/* A group ties the control code to an instance, whose "section" is the kernel's symbol. */
static void add_group(struct writer *writer, unsigned symbols, const struct kernel *kernel,
                      unsigned number)
{
    Elf32_Sym instance = {.st_info = ELF32_ST_INFO(STB_WEAK, STT_OBJECT),
                          .st_shndx = (uint16_t)add_signature(writer, symbols, kernel)};
    Elf32_Shdr header = {.sh_type = SHT_GROUP, .sh_link = symbols, .sh_entsize = 4};
    header.sh_info = elf_add_symbol(&writer->elf, symbols, "main", instance);
    unsigned group = elf_add_section(&writer->elf, numbered(".group.", number).text, header);
    bytes_append_uint(&writer->elf.contents[group], GRP_COMDAT, 4);
    bytes_append_uint(&writer->elf.contents[group], writer->code, 4);
}

static void add_kernel(struct writer *writer, const struct kernel *kernel, unsigned number)
{
    struct label image_name = numbered(".pdi.", number);
    image_encode(kernel, &writer->elf.contents[add_program_section(writer, image_name.text)]);
    writer->code = add_program_section(writer, numbered(".ctrltext.", number).text);
    unsigned passed = kernel_passed_arguments(kernel);
    add_patched_write(writer, REGISTER_IMAGE, image_name.text);
    add_argument_writes(writer, 0, passed, kernel_uses_scratchpad(kernel));
    add_patched_write(writer, REGISTER_COUNT, numbered("", passed).text);
}

void aie_elf_write(const struct kernel *kernels, unsigned count, struct bytes *file)
{
    struct writer writer = {0};
    start_file(&writer);
    unsigned symbols = elf_add_symbol_table(&writer.elf, ".symtab", ".strtab", SHT_SYMTAB);
    for (unsigned i = 0; i < count; i++) {
        add_kernel(&writer, &kernels[i], i);
        add_group(&writer, symbols, &kernels[i], i);
    }
    uint32_t columns = 1;
    add_note(&writer, ".note.xrt.configuration", NOTE_COLUMNS, &columns, sizeof columns);
    finish_file(&writer, ABI_VERSION_SELF_CONTAINED, file);
}

void aie_elf_write_module(const struct kernel *kernels, unsigned count, struct bytes *file)
{
    unsigned most_arguments = 0;
    bool with_scratchpad = false;
    for (unsigned i = 0; i < count; i++) {
        if (kernel_passed_arguments(&kernels[i]) > most_arguments)
            most_arguments = kernel_passed_arguments(&kernels[i]);
        with_scratchpad |= kernel_uses_scratchpad(&kernels[i]);
    }
    struct writer writer = {0};
    start_file(&writer);
    writer.code = add_program_section(&writer, ".ctrltext");
    add_argument_writes(&writer, MODULE_LEADING_ARGUMENTS, most_arguments, with_scratchpad);
    add_patched_write(&writer, REGISTER_COUNT, COUNT_NAME);
    finish_file(&writer, ABI_VERSION_MODULE, file);
}
