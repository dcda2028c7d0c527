#include "store/write/append.h"

#include "base/os/rawio.h"
#include "store/format/chunk.h"
#include "store/write/placement.h"
#include "store/write/side_folder.h"
#include "store/write/stage.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

bool destination_create(struct destination *destination, struct error *error)
{
    struct stat status;
    bool exists = stat(destination->path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return fail(error, "cannot write %s: it is not a regular file", destination->path);
    if (exists && RAW(faccessat, AT_FDCWD, (uintptr_t)destination->path, W_OK) != 0)
        return fail_errno(error, "cannot write %s", destination->path);
    int fd = destination_open(destination, destination_working_name(destination).path,
                              O_RDWR | O_CREAT | O_EXCL);
    if (fd < 0)
        return fail_errno(error, "cannot write %s", destination->path);
    destination->holder =
        (struct holder){getpid(), (int)RAW(fcntl, fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)};
    raw_close(fd);
    return true;
}

/* Appends what `from` has beyond `*offset`. */
static bool copy_rest(int from, uint64_t *offset, const struct destination *destination,
                      const char *path)
{
    int fd = destination_open(destination, path, O_WRONLY | O_CREAT | O_APPEND);
    char piece[64 << 10];
    ssize_t size = -1;
    while (fd >= 0 && (size = raw_read_at(from, piece, sizeof piece, *offset)) > 0 &&
           raw_write_unsignalled(fd, piece, (size_t)size))
        *offset += (uint64_t)size;
    return fd >= 0 && raw_close(fd) && size == 0;
}

static uint64_t first_stream_in(int fd)
{
    uint8_t bytes[CHUNK_HEADER_SIZE];
    struct chunk_header header;
    bool has_chunk = raw_read_at(fd, bytes, sizeof bytes, 0) == sizeof bytes &&
                     chunk_parse_header(cursor_over(bytes, sizeof bytes), &header);
    return has_chunk ? header.stream : 0;
}

uint64_t destination_first_stream(const struct destination *destination)
{
    struct stat status = {0};
    KERNEL(newfstatat, AT_FDCWD, (uintptr_t)destination->path, (uintptr_t)&status);
    int fd = S_ISREG(status.st_mode) ? raw_open(destination->path, O_RDONLY) : -1;
    uint64_t stream = fd < 0 ? 0 : first_stream_in(fd);
    if (fd >= 0)
        raw_close(fd);
    return stream;
}

/* Fails with ENOENT if the name is another file's. */
static int open_if_owners(const struct destination *destination, const char *path)
{
    struct stat status = {0};
    bool is_file = KERNEL(newfstatat, AT_FDCWD, (uintptr_t)path, (uintptr_t)&status) == 0 &&
                   S_ISREG(status.st_mode);
    int fd = is_file ? raw_open(path, O_RDWR | O_APPEND) : -1;
    if (fd >= 0 ? first_stream_in(fd) == destination->owner : is_file)
        return fd;
    if (fd >= 0)
        raw_close(fd);
    errno = ENOENT;
    return -1;
}

/* A process that outlives `weft record` joins the published file, but not a later one. */
static int open_named(const struct destination *destination)
{
    int fd = raw_open(destination_working_name(destination).path, O_WRONLY | O_APPEND);
    if (fd < 0 && errno == ENOENT)
        fd = open_if_owners(destination, side_folder_name(destination, destination->owner).path);
    return fd < 0 && errno == ENOENT ? open_if_owners(destination, destination->path) : fd;
}

bool destination_restore(const struct destination *destination, int fd, struct error *error)
{
    int named = open_named(destination);
    if (named >= 0 || errno != ENOENT)
        return named < 0 || raw_close(named);
    struct file_name working = destination_working_name(destination), copy = working;
    *strrchr(copy.path, '.') = '-';
    make_folders_above(destination->path);
    uint64_t copied = 0;
    /* Writers go on appending to the old file until the new one has the name. */
    if (copy_rest(fd, &copied, destination, copy.path) &&
        RAW(renameat, AT_FDCWD, (uintptr_t)copy.path, AT_FDCWD, (uintptr_t)working.path) == 0 &&
        copy_rest(fd, &copied, destination, working.path))
        return true;
    error_set_errno(error, "cannot write %s", destination->path);
    raw_unlink(copy.path);
    return false;
}

bool destination_publish(const struct destination *destination, struct error *error)
{
    if (destination->place.launch)
        return stage_publish(destination, error);
    /* With no working file left, an earlier attempt got this far. */
    return KERNEL(faccessat, AT_FDCWD, (uintptr_t)destination_working_name(destination).path,
                  F_OK) == -ENOENT ||
           placement_publish(destination, &(struct file_name){0}, error);
}

void destination_discard(const struct destination *destination)
{
    raw_unlink(destination->place.launch ? destination->place.stage
                                         : destination_working_name(destination).path);
    stage_remove_folder(destination);
}

/* The program may have put a file of its own under the name since the process began. */
static bool is_taken_by_other(const char *path)
{
    struct stat status = {0};
    uint8_t start[CHUNK_MAGIC_SIZE];
    KERNEL(newfstatat, AT_FDCWD, (uintptr_t)path, (uintptr_t)&status);
    int fd = S_ISREG(status.st_mode) ? raw_open(path, O_RDONLY) : -1;
    ssize_t size = fd < 0 ? 0 : raw_read_at(fd, start, sizeof start, 0);
    if (fd >= 0)
        raw_close(fd);
    return size > 0 && memcmp(start, chunk_magic, (size_t)size) != 0;
}

static int open_shared(const struct destination *destination)
{
    if (destination->is_aside || is_taken_by_other(destination->path))
        return side_folder_open(destination,
                                side_folder_name(destination, destination->place.site).path);
    return destination_open(destination, destination->path,
                            O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK);
}

static int open_for_append(const struct destination *destination)
{
    if (!destination->owner)
        return open_shared(destination);
    int fd = open_named(destination);
    if (fd >= 0 || errno != ENOENT)
        return fd;
    char held[64];
    snprintf(held, sizeof held, "/proc/%d/fd/%d", destination->holder.pid, destination->holder.fd);
    return open_if_owners(destination, held);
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
    if (destination->place.launch) {
        struct stage_sizes sizes = stage_sizes(destination);
        return sizes.staged + sizes.written;
    }
    struct stat status;
    if (!destination->is_aside &&
        raw_stat(AT_FDCWD,
                 destination->owner ? destination_working_name(destination).path
                                    : destination->path,
                 &status) &&
        S_ISREG(status.st_mode))
        return (uint64_t)status.st_size;
    int fd = open_for_append(destination);
    raw_stat(fd, "", &status);
    if (fd >= 0)
        raw_close(fd);
    return (uint64_t)status.st_size;
}

bool destination_is_gone(const struct destination *destination)
{
    int fd = destination->place.launch ? raw_open(folder_of(destination->path).path, O_PATH)
                                       : open_for_append(destination);
    if (fd >= 0)
        raw_close(fd);
    return fd < 0 && errno == ENOENT;
}
