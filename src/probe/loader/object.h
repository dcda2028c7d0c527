/* A program or library as the dynamic loader has mapped it: its symbols, and the words through
 * which it refers to those of others. Nothing here allocates or calls the loader. */
#pragma once

#include "base/range.h"

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

struct elf_object {
    const struct dl_phdr_info *info;
    ElfW(Sym) * symbols;
    const char *names;
    const uint16_t *versions;
    const uint32_t *gnu_hash, *sysv_hash;
    struct relocations {
        const ElfW(Rela) * rows;
        size_t size;
    } data, calls;
};

struct elf_object elf_object_of(const struct dl_phdr_info *info);
bool elf_object_contains(const struct dl_phdr_info *info, uintptr_t address);

/* The default version of what the object itself defines, or NULL. */
ElfW(Sym) * elf_object_symbol(const struct elf_object *object, const char *name);
ElfW(Sym) * elf_object_function(const struct elf_object *object, const char *name);

/* The probe's code and data. */
struct range own_memory(void);
/* The probe's; NULL under musl. */
const struct link_map *own_link_map(void);
/* As dlsym with RTLD_NEXT, for a plain function of libc or of a library before it. Unlike that, it
 * is safe in a signal handler, and leaves the text of dlerror alone. */
void *next_definition(const char *name);

/* Has `choose` look at each address that the loader has filled in for a name, and stores the one
 * that it gives. False if one could not be stored. */
bool elf_object_redirect(const struct elf_object *object,
                         uintptr_t (*choose)(const char *name, uintptr_t address));

/* Stores a word in the object, even where that is read-only. */
bool elf_object_store(const struct elf_object *object, uintptr_t *place, uintptr_t value);
