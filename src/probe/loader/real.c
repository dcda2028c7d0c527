/* Finds the definitions that wrappers hide: see probe/core/libc_call.h. */
#include "probe/core/libc_call.h"

#include "arch/abi.h"
#include "probe/loader/binding.h"
#include "probe/loader/interposers.h"
#include "probe/loader/libc.h"
#include "probe/loader/object.h"
#include "probe/loader/substitutes.h"

#include <dlfcn.h>
#include <link.h>

static long unavailable(word first, ...)
{
    (void)first;
    errno = ENOSYS;
    return -1;
}

struct library_search {
    size_t position;
    const char *path;
};

static int take_library(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    struct library_search *search = context;
    search->path = library->dlpi_name;
    return search->position-- == 0;
}

/* RTLD_NEXT misses a library that a plug-in loaded. Its handle is kept, so that it stays. */
static void *find_in_any_library(const char *name)
{
    Dl_info own, found;
    dladdr((void *)real_find, &own);
    for (size_t position = 1;; position++) {
        struct library_search search = {position, NULL};
        if (!dl_iterate_phdr(take_library, &search))
            return NULL;
        void *library = dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);
        void *function = library ? binding_unwrap(dlsym(library, name)) : NULL;
        if (function && dladdr(function, &found) && found.dli_fbase != own.dli_fbase)
            return function;
        if (library)
            dlclose(library);
    }
}

libc_function *real_find(struct real *real)
{
    /* dlsym passes over a function that glibc keeps only for old programs. */
    static const char *const old_versions[] = {FIRST_LIBC_VERSION, "GLIBC_2.4"};
    int saved_errno = errno;
    void *function = binding_unwrap(interposers_original(real->name) ?: next_definition(real->name) ?: dlsym(RTLD_NEXT, real->name));
    for (size_t i = 0; !function && libc_is_glibc() && i < COUNT_OF(old_versions); i++)
        function = dlvsym(RTLD_NEXT, real->name, old_versions[i]);
    if (!function) {
        function = find_in_any_library(real->name) ?: substitute_for(real->name);
        dlerror();
    }
    errno = saved_errno;
    real->function = (libc_function *)function;
    return function ? (libc_function *)function : unavailable;
}
