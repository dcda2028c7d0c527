/* Puts a 32-bit little-endian ELF file together from sections. */
#pragma once

#include "base/containers/bytes.h"
#include "sim/kernel/registers.h"

#include <elf.h>

enum {
    MAX_ELF_SECTIONS = 3 * MAX_KERNELS + 16,
};

/* Zeroed is empty. Section 0 is ELF's null section and section 1 holds the names. */
struct elf_file {
    Elf32_Shdr headers[MAX_ELF_SECTIONS];
    struct bytes contents[MAX_ELF_SECTIONS];
    unsigned section_count;
};

/* Returns the index. The header's name, offset and size are filled in for the caller. */
unsigned elf_add_section(struct elf_file *elf, const char *name, Elf32_Shdr header);
/* Adds a symbol table and its string table, and returns the index of the former. */
unsigned elf_add_symbol_table(struct elf_file *elf, const char *name, const char *strings_name,
                              unsigned type);
/* Returns the symbol's index in its table. */
unsigned elf_add_symbol(struct elf_file *elf, unsigned table, const char *name, Elf32_Sym symbol);

/* Appends the whole file to the empty `file`. */
void elf_write(const struct elf_file *elf, uint8_t abi, uint8_t abi_version, struct bytes *file);
void elf_free(struct elf_file *elf);
