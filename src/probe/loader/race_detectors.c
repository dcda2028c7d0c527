/* A program's ThreadSanitizer sees the probe's calls of memcpy and its like, but not the atomic
 * operations that order them, and would report races. It would also take the probe's locks to order
 * the program's threads, and miss real ones. So these calls go straight to libc. */
#include "base/macros.h"
#include "base/os/checkers.h"
#include "probe/loader/object.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <string.h>

__attribute__((constructor)) static void hide_from_valgrind(void)
{
    checkers_ignore_races((const void *)own_memory().start, range_size(own_memory()));
}

#ifndef __SANITIZE_THREAD__
__attribute__((weak)) void __tsan_init(void);

static void *libc;

static uintptr_t choose_libcs(const char *name, uintptr_t address)
{
    static const char *const parts[] = {"mem",           "str",
                                        "stp",           "snprintf",
                                        "sprintf",       "pthread_mutex_",
                                        "pthread_once",  "pthread_setcancelstate",
                                        "clock_gettime", "fnmatch"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(name, parts[i]) && !strstr(name, "dup") && !strstr(name, "align"))
            return (uintptr_t)dlsym(libc, name) ?: address;
    return address;
}

static int redirect_own_calls(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    struct elf_object object = elf_object_of(info);
    return elf_object_contains(info, (uintptr_t)redirect_own_calls) &&
           elf_object_redirect(&object, choose_libcs);
}

__attribute__((constructor(102))) static void hide_from_sanitizer(void)
{
    libc = __tsan_init ? dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (libc)
        dl_iterate_phdr(redirect_own_calls, NULL);
}
#endif
