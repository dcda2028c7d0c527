#include "store/write/stage.h"

#include "base/os/rawio.h"
#include "base/os/say.h"
#include "store/write/placement.h"
#include "store/write/side_folder.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>

enum {
    CREATE_TRIES = 10, /* a rank that ends may remove the folder just after this one has made it */
};

/* A child that another thread forked meanwhile would keep the lock past the close. */
static void unlock_stage(int fd)
{
    KERNEL(flock, fd, LOCK_UN);
    raw_close(fd);
}

/* -1 if it has gone, or has become a link to the gathered file. */
static int lock_stage(const struct destination *destination, size_t *size)
{
    struct stat status;
    int fd = raw_open(destination->place.stage, O_RDWR | O_APPEND | O_NOFOLLOW);
    *size = 0;
    if (fd < 0)
        return -1;
    while (KERNEL(flock, fd, LOCK_EX) == -EINTR)
        continue;
    if (raw_stat(fd, "", &status) && status.st_nlink > 0) {
        *size = (size_t)status.st_size;
        return fd;
    }
    unlock_stage(fd);
    return -1;
}

bool stage_create(struct destination *destination, const char *spool_path, struct error *error)
{
    struct rank_place *place = &destination->place;
    int length = snprintf(place->stage, sizeof place->stage,
                          "%.*s%016" PRIx64 ".stages/%016" PRIx64 ".stage",
                          (int)(basename(spool_path) - spool_path), spool_path, destination->keeper,
                          destination->owner);
    errno = length < (int)sizeof place->stage ? ENOENT : ENAMETOOLONG;
    int fd = -1;
    for (int tries = 0; fd < 0 && errno == ENOENT && tries < CREATE_TRIES; tries++) {
        raw_make_folder(folder_of(place->stage).path, 0700);
        fd = raw_open(place->stage, O_WRONLY | O_CREAT | O_EXCL);
    }
    return (fd >= 0 && raw_close(fd)) || fail_errno(error, "cannot create %s", place->stage);
}

bool stage_remove_folder(const struct destination *destination)
{
    return *destination->place.stage &&
           KERNEL(unlinkat, AT_FDCWD, (uintptr_t)folder_of(destination->place.stage).path,
                  AT_REMOVEDIR) == 0;
}

bool stage_append(const struct destination *destination, const void *chunk, size_t size,
                  struct error *error)
{
    size_t held;
    int fd = lock_stage(destination, &held);
    if (fd < 0)
        return destination_write(raw_open(destination->place.stage, O_WRONLY | O_APPEND), chunk,
                                 size) ||
               side_folder_append(destination, chunk, size, error);
    bool is_staged = held + size <= STAGE_LIMIT && raw_write_unsignalled(fd, chunk, size);
    if (!is_staged)
        KERNEL(ftruncate, fd, held);
    unlock_stage(fd);
    return is_staged || side_folder_append(destination, chunk, size, error);
}

static struct staged map_locked(int fd, size_t size)
{
    const uint8_t *data = size ? raw_map(fd, 0, size) : NULL;
    return (struct staged){data, data ? size : 0};
}

struct staged stage_map(const struct destination *destination)
{
    size_t size;
    int fd = lock_stage(destination, &size);
    struct staged staged = map_locked(fd, size);
    if (fd >= 0)
        unlock_stage(fd);
    return staged;
}

static bool publish_as_file(const struct destination *destination, struct staged staged,
                            struct error *error)
{
    struct file_name working = destination_working_name(destination), place;
    int fd = destination_open(destination, working.path, O_WRONLY | O_CREAT | O_TRUNC);
    bool is_published = (destination_write(fd, staged.data, staged.size) ||
                         fail_errno(error, "cannot write %s", destination->path)) &&
                        placement_publish(destination, &place, error);
    if (!is_published)
        raw_unlink(working.path);
    return is_published;
}

/* Moves all but the first `gathered` bytes, which is SIZE_MAX if there was no gathering. */
static bool empty_stage(const struct destination *destination, size_t gathered, const char *home,
                        struct error *error)
{
    size_t size, start = gathered == SIZE_MAX ? 0 : gathered;
    int fd = lock_stage(destination, &size);
    struct staged staged = map_locked(fd, size);
    bool is_moved =
        size <= start ||
        ((staged.data || fail_errno(error, "cannot read %s", destination->place.stage)) &&
         (gathered == SIZE_MAX && destination->place.rank == 0
              ? publish_as_file(destination, staged, error)
              : side_folder_append(destination, staged.data + start, size - start, error)));
    debug(DEBUG_STORE, "rank %u empties its stage of %zu bytes, of which %zu were gathered",
          destination->place.rank, size, start);
    if (is_moved)
        raw_unlink(destination->place.stage);
    if (is_moved && home)
        KERNEL(symlinkat, (uintptr_t)home, AT_FDCWD, (uintptr_t)destination->place.stage);
    if (staged.data)
        raw_unmap((void *)staged.data, size);
    if (fd >= 0)
        unlock_stage(fd);
    return is_moved;
}

bool stage_publish(const struct destination *destination, struct error *error)
{
    return empty_stage(destination, SIZE_MAX, NULL, error);
}

bool stage_retire(const struct destination *destination, size_t size, const char *home,
                  struct error *error)
{
    return empty_stage(destination, size, home, error);
}

bool stage_is_empty(const struct destination *destination)
{
    struct stat status;
    return raw_stat(AT_FDCWD, destination->place.stage, &status) && status.st_size == 0;
}

struct stage_sizes stage_sizes(const struct destination *destination)
{
    struct stat stage, side = {0};
    bool is_open = raw_stat(AT_FDCWD, destination->place.stage, &stage) && S_ISREG(stage.st_mode);
    if (!is_open || stage.st_size >= STAGE_LIMIT / 2)
        raw_stat(AT_FDCWD, side_folder_name(destination, destination->place.site).path, &side);
    return (struct stage_sizes){is_open ? (uint64_t)stage.st_size : 0, (uint64_t)side.st_size};
}
