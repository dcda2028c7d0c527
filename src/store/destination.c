#include "store/destination.h"

#include "base/rawio.h"
#include "store/chunk.h"
#include "store/output_name.h"
#include "store/site.h"
#include "store/stage.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

struct file_name destination_working_name(const struct destination *destination)
{
    struct file_name name;
    snprintf(name.path, sizeof name.path, "%s.%016" PRIx64 ".part", destination->path,
             destination->owner);
    return name;
}

bool destination_init(struct destination *destination, const char *pattern, const char *program,
                      uint64_t owner, struct error *error)
{
    char *path = destination->path;
    size_t size = sizeof destination->path;
    *destination = (struct destination){owner, .makes_folders = strchr(pattern, '%')};
    if (pattern[0] != '/' && !getcwd(path, size - 1))
        return fail_errno(error, "cannot write %s", pattern);
    char *name = *path ? stpcpy(path + strlen(path), "/") : path;
    return (output_name_expand(pattern, program, name, size - (size_t)(name - path)) ||
            fail(error, "cannot write the recording: its path is too long")) &&
           site_group(&destination->group, error);
}

/* In a folder that hands down its group, the user need not be a member. */
static void share_with_group(const struct destination *destination, int fd)
{
    struct stat status;
    if (destination->group >= 0 && raw_stat(fd, "", &status) && !(status.st_mode & S_IRGRP) &&
        (status.st_gid == destination->group || KERNEL(fchown, fd, -1, destination->group) == 0))
        KERNEL(fchmod, fd, (status.st_mode & 07777) | (S_ISDIR(status.st_mode) ? 0050 : 0040));
}

/* Others may have to make their own recordings in these, so the umask alone decides. */
static void make_folders_above(const char *path)
{
    struct file_name folder;
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *(char *)mempcpy(folder.path, path, (size_t)(slash - path)) = 0;
        KERNEL(mkdirat, AT_FDCWD, (uintptr_t)folder.path, 0777);
    }
}

static int open_or_make(const char *path, int flags)
{
    if (!(flags & O_DIRECTORY))
        return raw_open(path, flags);
    return RAW(mkdirat, AT_FDCWD, (uintptr_t)path, 0700) == 0 ? raw_open(path, O_DIRECTORY) : -1;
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

bool destination_create(const struct destination *destination, struct error *error)
{
    struct stat status;
    bool exists = stat(destination->path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return fail(error, "cannot write %s: it is not a regular file", destination->path);
    if (exists && access(destination->path, W_OK) != 0)
        return fail_errno(error, "cannot write %s", destination->path);
    int fd = destination_open(destination, destination_working_name(destination).path,
                              O_WRONLY | O_CREAT | O_EXCL);
    if (fd < 0)
        return fail_errno(error, "cannot write %s", destination->path);
    raw_close(fd);
    return true;
}

bool destination_publish(const struct destination *destination, struct error *error)
{
    if (destination->place.launch)
        return stage_publish(destination, error);
    /* With no working file left, an earlier attempt got this far. */
    return RAW(renameat, AT_FDCWD, (uintptr_t)destination_working_name(destination).path, AT_FDCWD,
               (uintptr_t)destination->path) == 0 ||
           errno == ENOENT ||
           fail_errno(error, "cannot rename %s to %s", destination_working_name(destination).path,
                      destination->path);
}

void destination_discard(const struct destination *destination)
{
    raw_unlink(destination->place.launch ? destination->place.stage
                                         : destination_working_name(destination).path);
}

static bool begins_with_stream(int fd, uint64_t stream)
{
    uint8_t bytes[CHUNK_HEADER_SIZE];
    struct chunk_header header;
    return raw_read_at(fd, bytes, sizeof bytes, 0) == sizeof bytes &&
           chunk_parse_header(cursor_over(bytes, sizeof bytes), &header) && header.stream == stream;
}

static int open_for_append(const struct destination *destination)
{
    if (!destination->owner)
        return destination_open(destination, destination->path,
                                O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK);
    int fd = raw_open(destination_working_name(destination).path, O_WRONLY | O_APPEND);
    if (fd >= 0 || errno != ENOENT)
        return fd;

    /* A process that outlives `weft record` joins the published file, but not a later one. */
    fd = raw_open(destination->path, O_RDWR | O_APPEND);
    if (fd < 0 || begins_with_stream(fd, destination->owner))
        return fd;
    raw_close(fd);
    errno = ENOENT;
    return -1;
}

bool destination_append(const struct destination *destination, const void *chunk, size_t size,
                        struct error *error)
{
    if (destination->place.launch)
        return stage_append(destination, chunk, size, error);
    return destination_write(open_for_append(destination), chunk, size) ||
           fail_errno(error, "cannot write %s", destination->path);
}

uint64_t destination_size(const struct destination *destination)
{
    struct stat status;
    if (destination->place.launch)
        return stage_size(destination);
    if (!destination->owner ||
        !raw_stat(AT_FDCWD, destination_working_name(destination).path, &status))
        raw_stat(AT_FDCWD, destination->path, &status);
    return (uint64_t)status.st_size;
}

bool destination_is_gone(const struct destination *destination)
{
    struct file_name folder;
    snprintf(folder.path, sizeof folder.path, "%.*s",
             (int)(basename(destination->path) - destination->path), destination->path);
    int fd =
        destination->place.launch ? raw_open(folder.path, O_PATH) : open_for_append(destination);
    if (fd >= 0)
        raw_close(fd);
    return fd < 0 && errno == ENOENT;
}
