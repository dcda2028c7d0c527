#include "probe/loader/substitutes.h"

#include "base/os/folder.h"
#include "base/os/rawio.h"
#include "probe/core/libc_call.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#define SUBSTITUTE(name, answer)                                                                   \
    static long for_##name(word a, word b, word c, word d, word e)                                 \
    {                                                                                              \
        (void)a, (void)b, (void)c, (void)d, (void)e;                                               \
        return (answer);                                                                           \
    }
/* The program's own calls, which no filter of the probe's may keep from the kernel. */
#define CALL(name, ...) with_errno(kernel_call(SYS_##name, (const word[6]){__VA_ARGS__}))

// clang-format off
SUBSTITUTE(stat,        CALL(newfstatat, AT_FDCWD, a, b))
SUBSTITUTE(lstat,       CALL(newfstatat, AT_FDCWD, a, b, AT_SYMLINK_NOFOLLOW))
SUBSTITUTE(fstat,       CALL(fstat, a, b))
SUBSTITUTE(fstatat,     CALL(newfstatat, a, b, c, d))
SUBSTITUTE(mknod,       CALL(mknodat, AT_FDCWD, a, b, c))
SUBSTITUTE(mknodat,     CALL(mknodat, a, b, c, d))
SUBSTITUTE(getdents64,  CALL(getdents64, a, b, c))
SUBSTITUTE(execveat,    CALL(execveat, a, b, c, d, e))
SUBSTITUTE(close_range, CALL(close_range, a, b, c))
SUBSTITUTE(closefrom,   (close_from((int)a < 0 ? 0 : (int)a), 0))

static const struct {
    const char *name;
    long (*function)(word, word, word, word, word);
} substitutes[] = {
    {"stat", for_stat},       {"stat64", for_stat},   {"lstat", for_lstat},     {"lstat64", for_lstat},
    {"fstat", for_fstat},     {"fstat64", for_fstat}, {"fstatat", for_fstatat}, {"fstatat64", for_fstatat},
    {"mknod", for_mknod},     {"mknodat", for_mknodat},         {"getdents64", for_getdents64},
    {"execveat", for_execveat}, {"close_range", for_close_range}, {"closefrom", for_closefrom},
};
// clang-format on

void *substitute_for(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(substitutes); i++)
        if (strcmp(name, substitutes[i].name) == 0)
            return (void *)substitutes[i].function;

    char older[32];
    if (strncmp(name, "__isoc23_", 9) == 0 &&
        snprintf(older, sizeof older, "__isoc99_%s", name + 9))
        return dlsym(RTLD_NEXT, older);

    /* Before glibc 2.34, a program loads these only if it needs them. */
    static const char *const libraries[] = {"librt.so.1", "libutil.so.1"};
    void *function = NULL;
    for (size_t i = 0; !function && i < COUNT_OF(libraries); i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY);
        function = library ? dlsym(library, name) : NULL;
    }
    return function;
}
