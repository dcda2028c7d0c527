#include "base/app/files/install.h"

#include "base/app/alloc.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool install_find(const char *relative, char path[PATH_MAX], struct error *error)
{
    char program[PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return fail_errno(error, "cannot tell where weft is installed: /proc/self/exe");
    snprintf(path, PATH_MAX, "%s/%s", dirname(dirname(program)), relative);
    return access(path, F_OK) == 0 || fail_errno(error, "weft's installation lacks %s", path);
}

bool install_preload(const char *library, struct error *error)
{
    char relative[NAME_MAX], path[PATH_MAX];
    snprintf(relative, sizeof relative, "lib/weft/%s", library);
    if (!install_find(relative, path, error))
        return false;
    if (strpbrk(path, " :"))
        return fail(error, "cannot preload %s: the loader allows no space or colon in a path",
                    path);

    const char *others = getenv("LD_PRELOAD");
    if (others && strstr(others, path))
        return true;
    /* Last, because some runtimes (AddressSanitizer's) refuse to start unless they are first. */
    char *list = others && *others ? xformat("%s:%s", others, path) : xstrdup(path);
    require_memory(setenv("LD_PRELOAD", list, 1) == 0);
    free(list);
    return true;
}
