#include "base/os/folder.h"

#include "base/os/rawio.h"

#include <dirent.h>
#include <stdlib.h>

void folder_each(const char *path, void (*visit)(int folder, const char *name, void *context),
                 void *context)
{
    int fd = raw_open(path, O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return;
    _Alignas(struct dirent64) char entries[4096] = "";
    for (long size; (size = KERNEL(getdents64, fd, (uintptr_t)entries, sizeof entries)) > 0;)
        for (const struct dirent64 *entry = (void *)entries; (const char *)entry < entries + size;
             entry = (const void *)((const char *)entry + entry->d_reclen))
            visit(fd, entry->d_name, context);
    raw_close(fd);
}

static void close_listed(int folder, const char *name, void *first)
{
    long fd = *name == '.' ? -1 : strtol(name, NULL, 10);
    if (fd >= *(int *)first && fd != folder)
        KERNEL(close, fd);
}

void close_from(int first)
{
    if (KERNEL(close_range, first, ~0U, 0) != 0) /* before Linux 5.9 */
        folder_each("/proc/self/fd", close_listed, &first);
}
