/* Preloaded, this makes one machine look like a cluster. CALENDAR_AHEAD moves the calendar by some
 * seconds, and NODE_NAME renames the machine. FILE.lov stands for a file's Lustre attribute, and
 * FILE.grown for it once the file has data. */
#include "../programs/plain/raw_call.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#pragma GCC visibility push(default)

int clock_gettime(clockid_t clock, struct timespec *time)
{
    long result = RAW_CALL(clock_gettime, clock, (long)time);
    const char *ahead = clock == CLOCK_REALTIME ? getenv("CALENDAR_AHEAD") : NULL;
    time->tv_sec += ahead ? strtol(ahead, NULL, 10) : 0;
    return (int)result;
}

int uname(struct utsname *system)
{
    long result = RAW_CALL(uname, (long)system);
    if (getenv("NODE_NAME"))
        snprintf(system->nodename, sizeof system->nodename, "%s", getenv("NODE_NAME"));
    return (int)result;
}

ssize_t fgetxattr(int fd, const char *name, void *value, size_t size)
{
    char link[32], path[PATH_MAX + 8] = "";
    struct stat status = {0};
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    RAW_CALL(readlinkat, AT_FDCWD, (long)link, (long)path, PATH_MAX);
    RAW_CALL(fstat, fd, (long)&status);
    snprintf(strchr(path, 0), 8, "%s", status.st_size ? ".grown" : ".lov");
    long source =
        strcmp(name, "lustre.lov") == 0 ? RAW_CALL(openat, AT_FDCWD, (long)path, O_RDONLY) : -1;
    long length = RAW_CALL(read, source, (long)value, (long)size);
    RAW_CALL(close, source);
    errno = ENODATA;
    return length < 0 ? -1 : length;
}
