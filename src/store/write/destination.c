#include "store/write/destination.h"

#include "base/os/rawio.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

struct file_name folder_of(const char *path)
{
    struct file_name folder;
    int length = (int)(basename(path) - path);
    snprintf(folder.path, sizeof folder.path, "%.*s", length > 1 ? length - 1 : length, path);
    return folder;
}

struct file_name destination_working_name(const struct destination *destination)
{
    struct file_name name;
    snprintf(name.path, sizeof name.path, "%s.%016" PRIx64 ".part", destination->path,
             destination->owner);
    return name;
}

/* In a folder that hands down its group, the user need not be a member. */
static void share_with_group(const struct destination *destination, int fd)
{
    struct stat status;
    if (destination->group >= 0 && raw_stat(fd, "", &status) && !(status.st_mode & S_IRGRP) &&
        (status.st_gid == destination->group || KERNEL(fchown, fd, -1, destination->group) == 0))
        KERNEL(fchmod, fd, (status.st_mode & 07777) | (S_ISDIR(status.st_mode) ? 0050 : 0040));
}

/* Others may have to make their own recordings in these, so the umask decides their rights. */
void make_folders_above(const char *path)
{
    struct file_name folder;
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *(char *)mempcpy(folder.path, path, (size_t)(slash - path)) = 0;
        raw_make_folder(folder.path, 0777);
    }
}

static int open_or_make(const char *path, int flags)
{
    if (!(flags & O_DIRECTORY))
        return raw_open(path, flags);
    return raw_make_folder(path, 0700) ? raw_open(path, O_DIRECTORY) : -1;
}

int destination_open(const struct destination *destination, const char *path, int flags)
{
    int fd = open_or_make(path, flags);
    if (fd < 0 && errno == ENOENT && destination->makes_folders) {
        make_folders_above(destination->path);
        fd = open_or_make(path, flags);
    }
    if (fd >= 0)
        share_with_group(destination, fd);
    return fd;
}

bool destination_write(int fd, const void *data, size_t size)
{
    bool is_written = fd >= 0 && raw_write_unsignalled(fd, data, size);
    /* Network file systems report a full disk only at the close. */
    return fd >= 0 && raw_close(fd) && is_written;
}
