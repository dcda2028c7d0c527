#include "store/destination.h"

#include "base/rawio.h"
#include "store/chunk.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

struct working_name {
    char path[PATH_MAX];
};

static struct working_name working_name_of(const struct destination *destination)
{
    struct working_name name;
    snprintf(name.path, sizeof name.path, "%s.%016" PRIx64 ".part", destination->path,
             destination->owner);
    return name;
}

bool destination_init(struct destination *destination, const char *path, uint64_t owner,
                      struct error *error)
{
    char folder[PATH_MAX] = "";
    if (path[0] != '/' && !getcwd(folder, sizeof folder))
        return fail_errno(error, "cannot write %s", path);
    destination->owner = owner;
    int length = snprintf(destination->path, sizeof destination->path, "%s%s%s", folder,
                          folder[0] ? "/" : "", path);
    return length < (int)sizeof destination->path ||
           fail(error, "cannot write the recording: its path is too long");
}

bool destination_create(const struct destination *destination, struct error *error)
{
    struct stat status;
    bool exists = stat(destination->path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return fail(error, "cannot write %s: it is not a regular file", destination->path);
    if (exists && access(destination->path, W_OK) != 0)
        return fail_errno(error, "cannot write %s", destination->path);
    int fd = raw_open(working_name_of(destination).path, O_WRONLY | O_CREAT | O_EXCL);
    if (fd < 0)
        return fail_errno(error, "cannot write %s", destination->path);
    raw_close(fd);
    return true;
}

bool destination_publish(const struct destination *destination, struct error *error)
{
    /* With no working file left, an earlier attempt got this far. */
    return RAW(renameat, AT_FDCWD, (uintptr_t)working_name_of(destination).path, AT_FDCWD,
               (uintptr_t)destination->path) == 0 ||
           errno == ENOENT ||
           fail_errno(error, "cannot rename %s to %s", working_name_of(destination).path,
                      destination->path);
}

void destination_discard(const struct destination *destination)
{
    raw_unlink(working_name_of(destination).path);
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
        return raw_open(destination->path, O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK);
    int fd = raw_open(working_name_of(destination).path, O_WRONLY | O_APPEND);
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
    int fd = open_for_append(destination);
    if (fd < 0)
        return fail_errno(error, "cannot write %s", destination->path);
    bool written = raw_write_unsignalled(fd, chunk, size);
    written = raw_close(fd) && written; /* network file systems report a full disk only here */
    return written || fail_errno(error, "cannot write %s", destination->path);
}

uint64_t destination_size(const struct destination *destination)
{
    struct stat status;
    if (!destination->owner || !raw_stat(AT_FDCWD, working_name_of(destination).path, &status))
        raw_stat(AT_FDCWD, destination->path, &status);
    return (uint64_t)status.st_size;
}

bool destination_is_gone(const struct destination *destination)
{
    int fd = open_for_append(destination);
    if (fd >= 0)
        raw_close(fd);
    return fd < 0 && errno == ENOENT;
}
