/* Like DAOS's libioil: the kernel opens a file, and its data goes to DFS. It takes the files whose
 * names end in .dfs, one at a time. */
#include "api.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

static dfs_t *dfs;
static dfs_handle_t *file;
static int taken = -1;
static uint64_t ends[2]; /* of what a stream has read and written */

static void take(int fd, const char *path)
{
    if (fd >= 0 && strstr(path, ".dfs") &&
        (dfs || dfs_connect("pool", NULL, "mounted", O_RDWR | O_CREAT, NULL, &dfs) == 0) &&
        dfs_open(dfs, NULL, path, S_IFREG | 0600, O_RDWR | O_CREAT, 0, 0, NULL, &file) == 0)
        taken = fd;
}

#pragma GCC visibility push(default)
int open(const char *path, int flags, ...)
{
    va_list more;
    va_start(more, flags);
    int fd = NEXT(open)(path, flags, va_arg(more, mode_t));
    va_end(more);
    take(fd, path);
    return fd;
}

ssize_t pwrite(int fd, const void *data, size_t size, off_t offset)
{
    if (fd != taken)
        return NEXT(pwrite)(fd, data, size, offset);
    return dfs_write(dfs, file, SGL(data, size), (uint64_t)offset, NULL) ? -1 : (ssize_t)size;
}

ssize_t pread(int fd, void *data, size_t size, off_t offset)
{
    uint64_t got;
    if (fd != taken)
        return NEXT(pread)(fd, data, size, offset);
    return dfs_read(dfs, file, SGL(data, size), (uint64_t)offset, &got, NULL) ? -1 : (ssize_t)got;
}

FILE *fopen(const char *path, const char *mode)
{
    FILE *stream = NEXT(fopen)(path, mode);
    take(stream ? stream->_fileno : -1, path);
    return stream;
}

/* These two never move the FILE. */
size_t fwrite(const void *data, size_t size, size_t count, FILE *stream)
{
    if (stream->_fileno != taken)
        return NEXT(fwrite)(data, size, count, stream);
    if (dfs_write(dfs, file, SGL(data, size * count), ends[1], NULL))
        return 0;
    ends[1] += size * count;
    return count;
}

size_t fread(void *data, size_t size, size_t count, FILE *stream)
{
    uint64_t got;
    if (stream->_fileno != taken)
        return NEXT(fread)(data, size, count, stream);
    if (dfs_read(dfs, file, SGL(data, size * count), ends[0], &got, NULL))
        return 0;
    ends[0] += got;
    return got / size;
}
#pragma GCC visibility pop
