#include "probe/loader/modules.h"

#include "base/cursor.h"
#include "base/os/rawio.h"
#include "probe/core/arena.h"
#include "stacks/record/rows.h"
#include "store/format/hash.h"

static struct trie known;
static struct loaded_module *_Atomic newest;
static _Atomic uint64_t listed_at;

static uint64_t checksum_of_headers(const struct dl_phdr_info *info)
{
    return module_identity(info->dlpi_phdr, info->dlpi_phnum * sizeof *info->dlpi_phdr, false);
}

static uint64_t identify(const struct dl_phdr_info *info)
{
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++) {
        uintptr_t start = info->dlpi_addr + part->p_vaddr;
        bool has_notes = part->p_type == PT_NOTE && elf_object_contains(info, start);
        for (struct cursor notes = cursor_over((void *)start, has_notes ? part->p_memsz : 0);
             notes.left;) {
            uint64_t name_size = cursor_uint(&notes, 4), size = cursor_uint(&notes, 4),
                     type = cursor_uint(&notes, 4);
            cursor_take(&notes, (name_size + 3) & ~3ULL);
            const uint8_t *id = cursor_take(&notes, (size + 3) & ~3ULL);
            if (id && type == NT_GNU_BUILD_ID && name_size == sizeof "GNU")
                return module_identity(id, size, true);
        }
    }
    return checksum_of_headers(info);
}

static struct range memory_of(const struct dl_phdr_info *info)
{
    struct range memory = {UINT64_MAX, 0};
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++)
        if (part->p_type == PT_LOAD)
            memory = (struct range){
                min_u64(memory.start, info->dlpi_addr + part->p_vaddr),
                max_u64(memory.end, info->dlpi_addr + part->p_vaddr + part->p_memsz)};
    return memory;
}

static struct loaded_module *add_module(const struct dl_phdr_info *info, uint64_t identity,
                                        uint64_t key)
{
    size_t size = strlen(info->dlpi_name) + 1;
    struct loaded_module *module = arena_take(sizeof *module + size);
    if (!module)
        return NULL;
    module->node.key = key;
    module->older = newest;
    module->info = (struct dl_phdr_info){info->dlpi_addr, memcpy(module + 1, info->dlpi_name, size),
                                         info->dlpi_phdr, .dlpi_phnum = info->dlpi_phnum};
    module->memory = memory_of(info);
    module->identity = identity;
    module->headers_checksum = checksum_of_headers(info);
    struct loaded_module *added = trie_add(&known, &module->node);
    newest = added;
    return added;
}

static int note_module(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    /* Without build ids, only their names may tell two apart that have lain in one place. */
    uint64_t identity = identify(info), key = identity + (uintptr_t)info->dlpi_phdr +
                                              checksum_of(info->dlpi_name, strlen(info->dlpi_name));
    struct loaded_module *module = trie_find(&known, key) ?: add_module(info, identity, key);
    if (module)
        module->seen_at = info->dlpi_adds;
    return 0;
}

/* It runs within dl_iterate_phdr for the sake of that function's lock. */
static int list_if_changed(struct dl_phdr_info *first, size_t size, void *unused)
{
    (void)size;
    if (first->dlpi_adds != listed_at)
        dl_iterate_phdr(note_module, unused);
    listed_at = first->dlpi_adds;
    return 1;
}

void modules_update(void)
{
    dl_iterate_phdr(list_if_changed, NULL);
}

bool module_is_loaded(const struct loaded_module *module)
{
    return module->seen_at >= listed_at;
}

/* The kernel reads the set before it refuses the request. The probe makes this call anyway, so no
 * seccomp filter can object. */
bool is_readable(uintptr_t address)
{
    return address &&
           KERNEL(rt_sigprocmask, (uintptr_t)-1, address, 0, sizeof(uint64_t)) == -EINVAL;
}

/* Nothing tells the probe when a module is unloaded. */
static bool is_still_mapped(const struct loaded_module *module)
{
    const ElfW(Phdr) *headers = module->info.dlpi_phdr;
    return is_readable((uintptr_t)headers) &&
           is_readable((uintptr_t)(headers + module->info.dlpi_phnum) - sizeof(uint64_t)) &&
           checksum_of_headers(&module->info) == module->headers_checksum;
}

const struct loaded_module *module_at(uintptr_t address)
{
    for (const struct loaded_module *module = newest; module; module = module->older)
        if (address - module->memory.start < range_size(module->memory) && module_is_loaded(module))
            return is_still_mapped(module) ? module : NULL;
    return NULL;
}
