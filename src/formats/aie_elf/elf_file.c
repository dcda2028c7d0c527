#include "formats/aie_elf/elf_file.h"

enum {
    NAMES_SECTION = 1,
    ALIGNMENT = 16,
};

static uint32_t add_string(struct bytes *table, const char *text)
{
    if (table->size == 0)
        bytes_append(table, "", 1);
    uint32_t offset = (uint32_t)table->size;
    bytes_append(table, text, strlen(text) + 1);
    return offset;
}

unsigned elf_add_section(struct elf_file *elf, const char *name, Elf32_Shdr header)
{
    if (elf->section_count == 0) {
        elf->section_count = NAMES_SECTION;
        elf_add_section(elf, ".shstrtab", (Elf32_Shdr){.sh_type = SHT_STRTAB});
    }
    header.sh_name = add_string(&elf->contents[NAMES_SECTION], name);
    header.sh_addralign = header.sh_type == SHT_STRTAB ? 1 : 4;
    elf->headers[elf->section_count] = header;
    return elf->section_count++;
}

unsigned elf_add_symbol_table(struct elf_file *elf, const char *name, const char *strings_name,
                              unsigned type)
{
    Elf32_Shdr header = {.sh_type = type, .sh_info = 1, .sh_entsize = sizeof(Elf32_Sym)};
    header.sh_link = elf_add_section(elf, strings_name, (Elf32_Shdr){.sh_type = SHT_STRTAB});
    unsigned table = elf_add_section(elf, name, header);
    bytes_append(&elf->contents[table], &(Elf32_Sym){0}, sizeof(Elf32_Sym));
    return table;
}

unsigned elf_add_symbol(struct elf_file *elf, unsigned table, const char *name, Elf32_Sym symbol)
{
    unsigned index = (unsigned)(elf->contents[table].size / sizeof symbol);
    symbol.st_name = add_string(&elf->contents[elf->headers[table].sh_link], name);
    bytes_append(&elf->contents[table], &symbol, sizeof symbol);
    return index;
}

static uint32_t align(struct bytes *file)
{
    while (file->size % ALIGNMENT && !file->failed)
        bytes_append_uint(file, 0, 1);
    return (uint32_t)file->size;
}

void elf_write(const struct elf_file *elf, uint8_t abi, uint8_t abi_version, struct bytes *file)
{
    Elf32_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB, EV_CURRENT, abi,
                    abi_version},
        .e_type = ET_EXEC,
        .e_machine = EM_M32, /* what XRT's assembler writes */
        .e_version = EV_CURRENT,
        .e_ehsize = sizeof header,
        .e_phentsize = sizeof(Elf32_Phdr),
        .e_shentsize = sizeof(Elf32_Shdr),
        .e_shnum = (uint16_t)elf->section_count,
        .e_shstrndx = NAMES_SECTION,
    };
    bytes_append(file, &header, sizeof header);
    Elf32_Shdr sections[MAX_ELF_SECTIONS] = {0};
    for (unsigned i = NAMES_SECTION; i < elf->section_count; i++) {
        sections[i] = elf->headers[i];
        sections[i].sh_offset = align(file);
        sections[i].sh_size = (uint32_t)elf->contents[i].size;
        bytes_append(file, elf->contents[i].data, elf->contents[i].size);
        file->failed |= elf->contents[i].failed;
    }
    header.e_shoff = align(file);
    bytes_append(file, sections, elf->section_count * sizeof *sections);
    if (!file->failed)
        memcpy(file->data, &header, sizeof header);
}

void elf_free(struct elf_file *elf)
{
    for (unsigned i = 0; i < elf->section_count; i++)
        bytes_free(&elf->contents[i]);
}
