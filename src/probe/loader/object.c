#include "probe/loader/object.h"

#include "base/os/rawio.h"

#include <sys/mman.h>

#pragma weak _r_debug /* musl has none */

enum {
    HIDDEN_VERSION = 0x8000,
};

static const ElfW(Phdr) * segment_at(const struct dl_phdr_info *info, uint32_t type, uintptr_t at)
{
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++)
        if (part->p_type == type && at - info->dlpi_addr - part->p_vaddr < part->p_memsz)
            return part;
    return NULL;
}

bool elf_object_contains(const struct dl_phdr_info *info, uintptr_t address)
{
    return segment_at(info, PT_LOAD, address);
}

static void read_entry(struct elf_object *object, uintptr_t base, const ElfW(Dyn) * entry)
{
    /* glibc turns these offsets into addresses where it can write them, and musl never does. */
    uintptr_t value = entry->d_un.d_val;
    void *address = (void *)(value < base ? base + value : value);
    switch (entry->d_tag) {
    // clang-format off
    case DT_SYMTAB:   object->symbols = address; break;
    case DT_STRTAB:   object->names = address; break;
    case DT_VERSYM:   object->versions = address; break;
    case DT_GNU_HASH: object->gnu_hash = address; break;
    case DT_HASH:     object->sysv_hash = address; break;
    case DT_RELA:     object->data.rows = address; break;
    case DT_RELASZ:   object->data.size = value; break;
    case DT_JMPREL:   object->calls.rows = address; break;
    case DT_PLTRELSZ: object->calls.size = value; break;
    default:          break;
        // clang-format on
    }
}

struct elf_object elf_object_of(const struct dl_phdr_info *info)
{
    struct elf_object object = {.info = info};
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++)
        for (const ElfW(Dyn) *entry = (void *)(info->dlpi_addr + part->p_vaddr);
             part->p_type == PT_DYNAMIC && entry->d_tag != DT_NULL; entry++)
            read_entry(&object, info->dlpi_addr, entry);
    return object;
}

/* A sanitizer that is starting has taken over strcmp, and cannot serve it yet. */
static bool is_same_name(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return *a == *b;
}

static bool defines(const struct elf_object *object, uint32_t index, const char *name)
{
    const ElfW(Sym) *symbol = &object->symbols[index];
    return symbol->st_shndx != SHN_UNDEF &&
           !(object->versions && object->versions[index] & HIDDEN_VERSION) &&
           is_same_name(object->names + symbol->st_name, name);
}

/* The table has four words, a Bloom filter, the buckets, and a hash for each symbol from `first`
 * on, whose lowest bit ends a chain. */
static uint32_t search_gnu_table(const struct elf_object *object, const char *name)
{
    uint32_t hash = 5381, bucket_count = object->gnu_hash[0], first = object->gnu_hash[1];
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (uint8_t)*letter;
    const uint32_t *buckets = object->gnu_hash + 4 + 2 * (size_t)object->gnu_hash[2];
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        uint32_t stored = buckets[bucket_count + index - first];
        if ((stored | 1) == (hash | 1) && defines(object, index, name))
            return index;
        if (stored & 1)
            break;
    }
    return 0;
}

/* The table has two counts, the buckets, and for each symbol the next in its chain. */
static uint32_t search_sysv_table(const struct elf_object *object, const char *name)
{
    uint32_t hash = 0, bucket_count = object->sysv_hash[0];
    for (const char *letter = name; *letter; letter++) {
        hash = (hash << 4) + (uint8_t)*letter;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    const uint32_t *buckets = object->sysv_hash + 2;
    uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0;
    while (index && !defines(object, index, name))
        index = buckets[bucket_count + index];
    return index;
}

ElfW(Sym) * elf_object_symbol(const struct elf_object *object, const char *name)
{
    uint32_t index = !object->symbols    ? 0
                     : object->gnu_hash  ? search_gnu_table(object, name)
                     : object->sysv_hash ? search_sysv_table(object, name)
                                         : 0;
    return index ? &object->symbols[index] : NULL;
}

ElfW(Sym) * elf_object_function(const struct elf_object *object, const char *name)
{
    ElfW(Sym) *symbol = elf_object_symbol(object, name);
    return symbol && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC ? symbol : NULL;
}

extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char _end[] __attribute__((visibility("hidden")));

struct range own_memory(void)
{
    return (struct range){(uintptr_t)__ehdr_start, (uintptr_t)_end};
}

const struct link_map *own_link_map(void)
{
    const struct link_map *map = &_r_debug ? _r_debug.r_map : NULL;
    while (map && map->l_ld != _DYNAMIC)
        map = map->l_next;
    return map;
}

/* The libraries as far as libc came with the program, so they stay, and are in the order in which
 * the loader searches them. */
void *next_definition(const char *name)
{
    for (const struct link_map *map = own_link_map(); map && (map = map->l_next);) {
        struct elf_object object = {0};
        for (const ElfW(Dyn) *entry = map->l_ld; entry->d_tag != DT_NULL; entry++)
            read_entry(&object, map->l_addr, entry);
        const ElfW(Sym) *symbol = elf_object_function(&object, name);
        if (symbol)
            return (void *)(map->l_addr + symbol->st_value);
        if (elf_object_function(&object, "__libc_start_main"))
            break;
    }
    return NULL;
}

static int protection_at(const struct dl_phdr_info *info, uintptr_t address, uintptr_t page)
{
    /* The loader protects whole pages only, and rounds the end of this part down. */
    if (segment_at(info, PT_GNU_RELRO, address) &&
        segment_at(info, PT_GNU_RELRO, page + (uintptr_t)getpagesize() - 1))
        return PROT_READ;
    const ElfW(Phdr) *part = segment_at(info, PT_LOAD, address);
    uint32_t flags = part ? part->p_flags : 0;
    return PROT_READ | (flags & PF_W ? PROT_WRITE : 0) | (flags & PF_X ? PROT_EXEC : 0);
}

/* Code in the same page stays executable, since another thread may be running it. */
bool elf_object_store(const struct elf_object *object, uintptr_t *place, uintptr_t value)
{
    uintptr_t size = (uintptr_t)getpagesize(), page = (uintptr_t)place & -size;
    int protection = protection_at(object->info, (uintptr_t)place, page);
    bool is_read_only = !(protection & PROT_WRITE);
    if (is_read_only && KERNEL(mprotect, page, size, protection | PROT_WRITE) != 0)
        return false;
    __atomic_store_n(place, value, __ATOMIC_RELEASE);
    if (is_read_only)
        KERNEL(mprotect, page, size, protection);
    return true;
}

bool elf_object_redirect(const struct elf_object *object,
                         uintptr_t (*choose)(const char *name, uintptr_t address))
{
    const struct relocations tables[] = {object->data, object->calls};
    bool is_stored = true;
    for (const struct relocations *table = tables; table < tables + 2; table++) {
        for (size_t i = 0; i < table->size / sizeof *table->rows; i++) {
            const ElfW(Sym) *symbol = &object->symbols[ELF64_R_SYM(table->rows[i].r_info)];
            uintptr_t *place = (uintptr_t *)(object->info->dlpi_addr + table->rows[i].r_offset);
            int type = ELF64_ST_TYPE(symbol->st_info);
            if (!symbol->st_name || (type != STT_FUNC && type != STT_NOTYPE) ||
                (uintptr_t)place % sizeof *place)
                continue;
            uintptr_t old = *place, chosen = choose(object->names + symbol->st_name, old);
            is_stored &= chosen == old || elf_object_store(object, place, chosen);
        }
    }
    return is_stored;
}
