#include "store/write/placement.h"

#include "base/os/clock.h"
#include "base/os/rawio.h"
#include "base/os/say.h"
#include "store/format/chunk.h"
#include "store/format/hash.h"
#include "store/format/note_keys.h"
#include "store/format/table.h"
#include "store/write/side_folder.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>

enum {
    FIRST_CHUNK_LIMIT = 32 << 10, /* more than a lane of notes can make */
    LOCK_TRIES = 100,
    LOCK_PAUSE_NS = 10 * NS_PER_MS,
};

static void read_first_notes(struct existing_file *existing, struct cursor start, uint8_t *content)
{
    struct chunk_header header;
    if (!chunk_parse_header(start, &header) || (header.kind & ~CHUNK_IS_COPY) != CHUNK_NOTES ||
        chunk_size(&header) > start.left ||
        header.plain_size + header.body_size > FIRST_CHUNK_LIMIT ||
        !chunk_unpack(&header, start.at + CHUNK_HEADER_SIZE, content))
        return;
    struct table_reader table;
    table_open(&table, cursor_over(content, header.plain_size + header.body_size));
    for (struct cursor row; table_next(&table, NULL, 0, &row);) {
        const char *key = cursor_text(&row), *text = cursor_text(&row);
        if (strcmp(key, NOTE_HOST) == 0)
            snprintf(existing->host, sizeof existing->host, "%s", text);
        if (strcmp(key, NOTE_JOB_FAMILY) == 0)
            snprintf(existing->job_family, sizeof existing->job_family, "%s", text);
    }
}

/* The identity comes from the content, since a network file system may show old times. */
static struct existing_file read_existing(int fd, uint8_t *memory)
{
    ssize_t size = raw_read_at(fd, memory, FIRST_CHUNK_LIMIT, 0);
    if (size <= 0)
        return (struct existing_file){.kind = size == 0 ? EXISTING_EMPTY : EXISTING_OTHER};
    bool is_recording = memcmp(memory, chunk_magic, CHUNK_MAGIC_SIZE) == 0;
    struct existing_file existing = {
        is_recording ? EXISTING_RECORDING : EXISTING_OTHER,
        .identity = (checksum_of(memory, (size_t)size) + 2 * KERNEL(lseek, fd, 0, SEEK_END)) | 1};
    read_first_notes(&existing, cursor_over(memory, (size_t)size), memory + FIRST_CHUNK_LIMIT);
    return existing;
}

struct existing_file existing_file_at(const char *path)
{
    struct stat status = {0};
    if (KERNEL(newfstatat, AT_FDCWD, (uintptr_t)path, (uintptr_t)&status) != 0 ||
        !S_ISREG(status.st_mode))
        return (struct existing_file){.kind = EXISTING_NONE};
    int fd = raw_open(path, O_RDONLY | O_NONBLOCK);
    uint8_t *memory = fd < 0 ? NULL : raw_map(-1, 0, 2 * FIRST_CHUNK_LIMIT);
    struct existing_file existing =
        memory ? read_existing(fd, memory) : (struct existing_file){.kind = EXISTING_OTHER};
    if (memory)
        raw_unmap(memory, 2 * FIRST_CHUNK_LIMIT);
    if (fd >= 0)
        raw_close(fd);
    return existing;
}

static long rename_file(const char *from, const char *to)
{
    return KERNEL(renameat, AT_FDCWD, (uintptr_t)from, AT_FDCWD, (uintptr_t)to);
}

/* A file serves as the lock, since not all that a cluster shares has locks of another kind. */
static bool create_lock(const char *path)
{
    for (int tries = 0; tries < LOCK_TRIES; tries++) {
        int fd = raw_open(path, O_WRONLY | O_CREAT | O_EXCL);
        if (fd >= 0 || errno != EEXIST)
            return fd >= 0 && raw_close(fd);
        KERNEL(nanosleep, (uintptr_t) & (struct timespec){.tv_nsec = LOCK_PAUSE_NS});
    }
    return false;
}

static bool may_replace(const struct destination *destination)
{
    struct stat status;
    if (!raw_stat(AT_FDCWD, destination->path, &status))
        return true;
    struct existing_file existing = existing_file_at(destination->path);
    return S_ISREG(status.st_mode) &&
           (existing.kind == EXISTING_EMPTY ||
            (existing.identity && existing.identity == destination->replaces));
}

static bool take_own_name(const struct destination *destination, const char *working)
{
    /* A link fails if another job took the name a moment ago, where a rename would replace it. */
    if (KERNEL(linkat, AT_FDCWD, (uintptr_t)working, AT_FDCWD, (uintptr_t)destination->path) == 0) {
        raw_unlink(working);
        return true;
    }
    struct file_name lock;
    snprintf(lock.path, sizeof lock.path, "%s.replacing", destination->path);
    if (!may_replace(destination))
        return false;
    bool is_taken = create_lock(lock.path) && may_replace(destination) &&
                    rename_file(working, destination->path) == 0;
    if (existing_file_at(lock.path).kind == EXISTING_EMPTY) /* ours, or one that a kill has left */
        raw_unlink(lock.path);
    return is_taken;
}

bool placement_publish(const struct destination *destination, struct file_name *place,
                       struct error *error)
{
    struct file_name working = destination_working_name(destination);
    snprintf(place->path, sizeof place->path, "%s", destination->path);
    if (destination->claim != CLAIMS_NO_NAME && take_own_name(destination, working.path)) {
        debug(DEBUG_STORE, "published %s", place->path);
        return true;
    }
    debug(DEBUG_STORE, "the name %s is not this recording's to take, so it goes in the side folder",
          place->path);
    side_folder_make(destination);
    *place = side_folder_name(destination, destination->owner);
    return with_errno(rename_file(working.path, place->path)) == 0 ||
           fail_errno(error, "cannot write %s", place->path);
}
