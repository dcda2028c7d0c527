/* The functions of libc through which XRT and libstdc++ reach a driver. Calls that do not concern
 * the device go on unchanged to the next library. */
#include "device/driver.h"
#include "device/lock.h"
#include "device/memory.h"
#include "device/sysfs.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

/* For the probe and the replayer, which also know by this that they run on the software device:
 * where to read the device's side of a buffer for as long as that lives. */
EXPORT const void *weft_device_read(const void *host, size_t size)
{
    device_lock();
    const void *bytes = memory_behind(host, size);
    device_unlock();
    return bytes;
}

/* Looks up on first use, because other libraries' constructors may call before ours has run. */
static void *next_function(void *_Atomic *cache, const char *name)
{
    void *function = atomic_load_explicit(cache, memory_order_relaxed);
    if (!function) {
        int saved_errno = errno;
        *cache = function = dlsym(RTLD_NEXT, name);
        errno = saved_errno;
    }
    return function;
}

/* The definition that `function` hides. A macro, for the type and for a cache at each use. */
#define NEXT(function)                                                                             \
    ({                                                                                             \
        static void *_Atomic cache;                                                                \
        (__typeof__(function) *)next_function(&cache, #function);                                  \
    })

static mode_t mode_argument(int flags, va_list arguments)
{
    bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    return creates ? va_arg(arguments, mode_t) : 0;
}

/* The tree is part of the installation, which must not change even for root. */
static bool refuses_write(const char *path, const char *actual, bool writes)
{
    if (actual != path && writes)
        errno = EACCES;
    return actual != path && writes;
}

/* Opens through `next_open` if there is one, and else through openat. */
static int open_path(__typeof__(open) *next_open, int folder, const char *path, int flags,
                     mode_t mode)
{
    if (sysfs_is_device_file(path))
        return driver_open(flags);
    char scratch[PATH_MAX];
    const char *actual = sysfs_redirect(path, scratch);
    if (refuses_write(path, actual, flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)))
        return -1;
    return next_open ? next_open(actual, flags, mode) : NEXT(openat)(folder, actual, flags, mode);
}

EXPORT int open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = mode_argument(flags, arguments);
    va_end(arguments);
    return open_path(NEXT(open), AT_FDCWD, path, flags, mode);
}

EXPORT int openat(int folder, const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = mode_argument(flags, arguments);
    va_end(arguments);
    return open_path(NULL, folder, path, flags, mode);
}

EXPORT FILE *fopen(const char *path, const char *mode)
{
    char scratch[PATH_MAX];
    const char *actual = sysfs_redirect(path, scratch);
    return refuses_write(path, actual, strpbrk(mode, "wa+")) ? NULL : NEXT(fopen)(actual, mode);
}

EXPORT DIR *opendir(const char *path)
{
    char scratch[PATH_MAX];
    return NEXT(opendir)(sysfs_redirect(path, scratch));
}

/* glibc has `stat` since 2.33. A program that was built before passes a version to __xstat. */
#define DEFINE_STAT(name, flags)                                                                   \
    EXPORT int wrap_##name(const char *path, struct stat *status) __asm__(#name);                  \
    int wrap_##name(const char *path, struct stat *status)                                         \
    {                                                                                              \
        static void *_Atomic cache;                                                                \
        __typeof__(stat) *next = next_function(&cache, #name);                                     \
        char scratch[PATH_MAX];                                                                    \
        path = sysfs_redirect(path, scratch);                                                      \
        return next ? next(path, status) : fstatat(AT_FDCWD, path, status, flags);                 \
    }
DEFINE_STAT(stat, 0)
DEFINE_STAT(lstat, AT_SYMLINK_NOFOLLOW)

EXPORT int __xstat(int version, const char *path, struct stat *status)
{
    return (void)version, wrap_stat(path, status);
}

EXPORT int __lxstat(int version, const char *path, struct stat *status)
{
    return (void)version, wrap_lstat(path, status);
}

EXPORT char *realpath(const char *path, char *resolved)
{
    char scratch[PATH_MAX];
    const char *actual = sysfs_redirect(path, scratch);
    /* Before glibc 2.36, dlsym gives the oldest realpath, which cannot allocate. */
    char *result = resolved ? NEXT(realpath)(actual, resolved) : canonicalize_file_name(actual);
    if (result && actual != path)
        sysfs_hide_tree(result);
    return result;
}

/* The probe's, if it is loaded. It may come after this library, and then sees no request itself. */
extern void weft_probe_saw_request(const void *caller) __attribute__((weak, visibility("default")));

EXPORT int ioctl(int descriptor, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (!driver_owns(descriptor))
        return NEXT(ioctl)(descriptor, request, argument);
    if (weft_probe_saw_request)
        weft_probe_saw_request(__builtin_return_address(0));
    return driver_ioctl(request, argument);
}

static __typeof__(mmap) *next_mmap;

/* Allocators and sanitizers map memory while they start, when dlsym would call back into them. */
__attribute__((constructor)) static void find_next_mmap(void)
{
    next_mmap = NEXT(mmap);
}

EXPORT __attribute__((no_sanitize("address"))) void *
mmap(void *address, size_t size, int protection, int flags, int descriptor, off_t offset)
{
    if (!(flags & MAP_ANONYMOUS) && driver_owns(descriptor))
        return driver_mmap(address, size, protection, flags, offset);
    if (next_mmap)
        return next_mmap(address, size, protection, flags, descriptor, offset);
    return (void *)syscall(SYS_mmap, address, size, protection, flags, descriptor, offset);
}

/* On a 64-bit system these are the same functions, under the names that some builds call. */
_Static_assert(sizeof(off_t) == sizeof(off64_t), "XRT runs on 64-bit systems only");
EXPORT __typeof__(open64) open64 __attribute__((alias("open")));
EXPORT __typeof__(openat64) openat64 __attribute__((alias("openat")));
EXPORT __typeof__(fopen64) fopen64 __attribute__((alias("fopen")));
EXPORT __typeof__(mmap64) mmap64 __attribute__((alias("mmap")));
