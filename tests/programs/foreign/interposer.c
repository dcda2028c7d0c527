/* A library that stands in for `write`, and goes on to libc's through a handle of libc. */
#include <dlfcn.h>
#include <unistd.h>

ssize_t write(int fd, const void *data, size_t size)
{
    static __typeof__(write) *real;
    real = real ?: (__typeof__(write) *)dlsym(dlopen("libc.so.6", RTLD_NOW), "write");
    return real(fd, data, size);
}
