/* Preloaded, this makes one machine look like a cluster. CALENDAR_AHEAD moves the calendar by some
 * seconds, and NODE_NAME renames the machine. FILE.lov stands for a file's Lustre attribute, and
 * FILE.grown for it once the file has data. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#pragma GCC visibility push(default)

/* The probe wraps libc's `syscall`, and would record what is done here. */
static long ask_kernel(long number, long a, long b, long c)
{
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
    return number;
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
    long result = ask_kernel(SYS_clock_gettime, clock, (long)time, 0);
    const char *ahead = clock == CLOCK_REALTIME ? getenv("CALENDAR_AHEAD") : NULL;
    time->tv_sec += ahead ? strtol(ahead, NULL, 10) : 0;
    return (int)result;
}

int uname(struct utsname *system)
{
    long result = ask_kernel(SYS_uname, (long)system, 0, 0);
    if (getenv("NODE_NAME"))
        snprintf(system->nodename, sizeof system->nodename, "%s", getenv("NODE_NAME"));
    return (int)result;
}

ssize_t fgetxattr(int fd, const char *name, void *value, size_t size)
{
    char link[32], path[PATH_MAX + 8] = "";
    struct stat status = {0};
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ask_kernel(SYS_readlink, (long)link, (long)path, PATH_MAX);
    ask_kernel(SYS_fstat, fd, (long)&status, 0);
    snprintf(strchr(path, 0), 8, "%s", status.st_size ? ".grown" : ".lov");
    long source =
        strcmp(name, "lustre.lov") == 0 ? ask_kernel(SYS_open, (long)path, O_RDONLY, 0) : -1;
    long length = ask_kernel(SYS_read, source, (long)value, (long)size);
    ask_kernel(SYS_close, source, 0, 0);
    errno = ENODATA;
    return length < 0 ? -1 : length;
}
