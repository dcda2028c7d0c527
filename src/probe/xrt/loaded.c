#include "probe/xrt/loaded.h"

#include "probe/loader/binding.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>

static int match_library(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    struct library_search *search = context;
    if (strncmp(basename(library->dlpi_name), search->name, strlen(search->name)) != 0)
        return 0;
    snprintf(search->path, sizeof search->path, "%s", library->dlpi_name);
    return 1;
}

bool find_loaded(struct library_search *search)
{
    return dl_iterate_phdr(match_library, search) != 0;
}

xrt_function *xrt_find(const char *symbol)
{
    int saved_errno = errno;
    /* The reference that this takes is kept, so that XRT outlives our pointers into it. */
    struct library_search core = {.name = XRT_CORE_LIBRARY};
    void *library = find_loaded(&core) ? dlopen(core.path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    /* RTLD_NEXT respects other preloaded libraries, but misses an XRT that a plug-in loaded. */
    void *function = dlsym(RTLD_NEXT, symbol);
    if (!function && library)
        function = dlsym(library, symbol);
    dlerror();
    errno = saved_errno;
    return (xrt_function *)binding_unwrap(function);
}
