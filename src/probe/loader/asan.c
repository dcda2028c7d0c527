/* AddressSanitizer's shared runtime ends the program unless it is the first library, for fear that
 * one before it has a malloc of its own. weft's libraries have none, and pass each call on to it.
 * So as it starts, they are left out of the list that it reads. Its option to the same effect would
 * have to come from the program, or from its environment. */
#include "probe/loader/object.h"

#include <dlfcn.h>
#include <string.h>

typedef int visitor(struct dl_phdr_info *info, size_t size, void *context);
typedef int iterator(visitor *visit, void *context);

__attribute__((weak)) void __asan_init(void);

struct filter {
    visitor *visit;
    void *context;
};

static bool has_started;

__attribute__((constructor)) static void note_start(void)
{
    has_started = true;
}

static int visit_unless_ours(struct dl_phdr_info *info, size_t size, void *context)
{
    const struct filter *filter = context;
    return strstr(info->dlpi_name, "/libweft-") ? 0 : filter->visit(info, size, filter->context);
}

static int is_called_by_sanitizer(struct dl_phdr_info *info, size_t size, void *caller)
{
    (void)size;
    return elf_object_contains(info, (uintptr_t)caller) && strstr(info->dlpi_name, "asan");
}

__attribute__((visibility("default"))) int dl_iterate_phdr(visitor *visit, void *context)
{
    static iterator *_Atomic next;
    if (!next)
        next =
            (iterator *)(next_definition("dl_iterate_phdr") ?: dlsym(RTLD_NEXT, "dl_iterate_phdr"));
    if (__asan_init && !has_started && next(is_called_by_sanitizer, __builtin_return_address(0)))
        return next(visit_unless_ours, &(struct filter){visit, context});
    return next(visit, context);
}
