/* A preloaded library that holds up the first write of 8 bytes while other threads make many, as a
 * scheduler may. */
#define _GNU_SOURCE 1
#include <dlfcn.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_int writes;

ssize_t write(int fd, const void *bytes, size_t size)
{
    static ssize_t (*_Atomic next)(int, const void *, size_t);
    next = next ?: (ssize_t(*)(int, const void *, size_t))dlsym(RTLD_NEXT, "write");
    int number = size == 8 ? writes++ : 1;
    while (number == 0 && writes < 1500)
        continue;
    return next(fd, bytes, size);
}
