#include "base/os/folder.h"

#include "base/os/rawio.h"

#include <dirent.h>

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
