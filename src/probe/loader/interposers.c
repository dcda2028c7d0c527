#include "probe/loader/interposers.h"

#include "probe/loader/libc.h"
#include "probe/loader/object.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/auxv.h>

enum {
    MOST_EARLIER = 16,
    MOST_CHANGED = 512,
};

static struct original {
    const char *name;
    void *function;
} originals[MOST_CHANGED];
static atomic_size_t original_count;

struct libraries {
    struct dl_phdr_info earlier[MOST_EARLIER], probe, libc;
    size_t earlier_count;
};

void *interposers_original(const char *name)
{
    for (size_t i = 0; i < original_count; i++)
        if (strcmp(originals[i].name, name) == 0)
            return originals[i].function;
    return NULL;
}

/* A sanitizer's runtime is known to use RTLD_NEXT. */
static int sort_library(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct libraries *found = context;
    struct elf_object object = elf_object_of(info);
    if (elf_object_contains(info, (uintptr_t)sort_library)) {
        found->probe = *info;
        return found->earlier_count == 0;
    }
    if (found->probe.dlpi_phdr && elf_object_function(&object, "__libc_start_main")) {
        found->libc = *info;
        return 1;
    }
    if (!found->probe.dlpi_phdr && *info->dlpi_name && found->earlier_count < MOST_EARLIER &&
        !elf_object_contains(info, getauxval(AT_SYSINFO_EHDR)) &&
        !elf_object_function(&object, "__sanitizer_set_report_path"))
        found->earlier[found->earlier_count++] = *info;
    return 0;
}

static bool is_defined_earlier(const struct libraries *found, const char *name)
{
    for (size_t i = 0; i < found->earlier_count; i++) {
        struct elf_object object = elf_object_of(&found->earlier[i]);
        if (elf_object_function(&object, name))
            return true;
    }
    return false;
}

/* Not where a library after the probe has the function too: that one would be led back here. The
 * wrappers of the loader's functions and of exits find libc's by other ways. The symbol table ends
 * where the names begin. */
__attribute__((constructor(103))) static void come_before_libc(void)
{
    static struct libraries found;
    if (!libc_is_glibc() || !dl_iterate_phdr(sort_library, &found) || !found.libc.dlpi_phdr)
        return;
    struct elf_object own = elf_object_of(&found.probe), libc = elf_object_of(&found.libc);
    for (const ElfW(Sym) *wrapper = own.symbols;
         (const char *)(wrapper + 1) <= own.names && original_count < MOST_CHANGED; wrapper++) {
        const char *name = own.names + wrapper->st_name;
        ElfW(Sym) *symbol =
            elf_object_function(&own, name) == wrapper && is_defined_earlier(&found, name)
                ? elf_object_function(&libc, name)
                : NULL;
        void *function = symbol ? (void *)(found.libc.dlpi_addr + symbol->st_value) : NULL;
        if (!function || next_definition(name) != function || strncmp(name, "dl", 2) == 0 ||
            strstr(name, "exit"))
            continue;
        originals[original_count] = (struct original){name, function};
        original_count++;
        elf_object_store(&libc, &symbol->st_value,
                         found.probe.dlpi_addr + wrapper->st_value - found.libc.dlpi_addr);
    }
}
