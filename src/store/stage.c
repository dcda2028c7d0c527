#include "store/stage.h"

#include "base/clock.h"
#include "base/rawio.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>

static struct file_name side_name(const struct destination *destination, uint64_t id)
{
    struct file_name name;
    snprintf(name.path, sizeof name.path,
             "%s" SIDE_FOLDER_ENDING "/%016" PRIx64 "-%016" PRIx64 ".weft", destination->path,
             destination->place.launch, id);
    return name;
}

static void make_side_folder(const struct destination *destination)
{
    struct file_name folder;
    snprintf(folder.path, sizeof folder.path, "%s" SIDE_FOLDER_ENDING, destination->path);
    int fd = destination_open(destination, folder.path, O_DIRECTORY | O_CREAT);
    if (fd >= 0)
        raw_close(fd);
}

static bool append_aside(const struct destination *destination, const void *data, size_t size,
                         struct error *error)
{
    struct file_name name = side_name(destination, destination->place.site);
    if (KERNEL(faccessat, AT_FDCWD, (uintptr_t)name.path, F_OK) != 0)
        make_side_folder(destination);
    int fd = destination_open(destination, name.path, O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK);
    return destination_write(fd, data, size) ||
           fail_errno(error, "cannot write %s" SIDE_FOLDER_ENDING, destination->path);
}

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
    int length = snprintf(place->stage, sizeof place->stage, "%.*s%016" PRIx64 ".stage",
                          (int)(basename(spool_path) - spool_path), spool_path, destination->owner);
    errno = ENAMETOOLONG;
    int fd = length < (int)sizeof place->stage ? raw_open(place->stage, O_WRONLY | O_CREAT | O_EXCL)
                                               : -1;
    return (fd >= 0 && raw_close(fd)) || fail_errno(error, "cannot create %s", place->stage);
}

bool stage_append(const struct destination *destination, const void *chunk, size_t size,
                  struct error *error)
{
    size_t held;
    int fd = lock_stage(destination, &held);
    if (fd < 0)
        return destination_write(raw_open(destination->place.stage, O_WRONLY | O_APPEND), chunk,
                                 size) ||
               append_aside(destination, chunk, size, error);
    bool is_staged = held + size <= STAGE_LIMIT && raw_write_unsignalled(fd, chunk, size);
    if (!is_staged)
        KERNEL(ftruncate, fd, held);
    unlock_stage(fd);
    return is_staged || append_aside(destination, chunk, size, error);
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

bool stage_place_file(const struct destination *destination, struct file_name *place,
                      struct error *error)
{
    struct file_name working = destination_working_name(destination);
    struct stat old;
    bool exists =
        raw_stat(AT_FDCWD, destination->path, &old) || destination->place.claim == CLAIMS_NO_NAME;
    uint64_t changed = (uint64_t)old.st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)old.st_mtim.tv_nsec;
    bool may_replace = destination->place.claim == CLAIMS_OLD_NAME && S_ISREG(old.st_mode) &&
                       changed < destination->place.date;
    snprintf(place->path, sizeof place->path, "%s", destination->path);
    /* A link fails if another job took the name a moment ago, where a rename would replace it. */
    long linked = exists ? -EEXIST
                         : KERNEL(linkat, AT_FDCWD, (uintptr_t)working.path, AT_FDCWD,
                                  (uintptr_t)place->path, 0);
    if (linked == 0) {
        raw_unlink(working.path);
        return true;
    }
    if (linked == -EEXIST && !may_replace) {
        make_side_folder(destination);
        *place = side_name(destination, destination->owner);
    }
    return RAW(renameat, AT_FDCWD, (uintptr_t)working.path, AT_FDCWD, (uintptr_t)place->path) ==
               0 ||
           fail_errno(error, "cannot write %s", place->path);
}

static bool publish_as_file(const struct destination *destination, struct staged staged,
                            struct error *error)
{
    struct file_name working = destination_working_name(destination), place;
    int fd = destination_open(destination, working.path, O_WRONLY | O_CREAT | O_TRUNC);
    bool is_published = (destination_write(fd, staged.data, staged.size) ||
                         fail_errno(error, "cannot write %s", destination->path)) &&
                        stage_place_file(destination, &place, error);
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
              : append_aside(destination, staged.data + start, size - start, error)));
    if (is_moved)
        raw_unlink(destination->place.stage);
    if (is_moved && home)
        KERNEL(symlinkat, (uintptr_t)home, AT_FDCWD, (uintptr_t)destination->place.stage);
    if (staged.data)
        munmap((void *)staged.data, size);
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

uint64_t stage_size(const struct destination *destination)
{
    struct stat stage, side;
    raw_stat(AT_FDCWD, destination->place.stage, &stage);
    if (stage.st_size < STAGE_LIMIT / 2)
        return (uint64_t)stage.st_size;
    raw_stat(AT_FDCWD, side_name(destination, destination->place.site).path, &side);
    return (uint64_t)(stage.st_size + side.st_size);
}
