#include "store/write/spool_files.h"

#include "base/os/rawio.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>

static void finish_predecessor(const char *path, struct spool *spool, spool_flusher *flush)
{
    struct error ignored; /* the spool stays, for whoever sweeps */
    if (spool_claim(spool, path, &ignored) != CLAIM_TAKEN)
        return;
    spool->header->is_leader = false; /* this process goes on in that role */
    spool_finish(spool, flush, &ignored);
    spool_release(spool);
}

bool spool_create_in(const char *folder, struct spool *spool, const struct destination *destination,
                     uint64_t stream, spool_flusher *flush, struct error *error)
{
    char path[PATH_MAX + 64];
    char *writer = path + sprintf(path, "%s/%016" PRIx64 ".", folder, destination->owner);
    if (stream == destination->owner)
        sprintf(writer, OWNER_NAME ".spool");
    else
        sprintf(writer, "%d.spool", getpid());
    if (spool_create(spool, path, destination, stream, error))
        return true;
    if (errno != EEXIST)
        return false;
    finish_predecessor(path, spool, flush);
    if (raw_stat(AT_FDCWD, path, &(struct stat){0})) /* a namesake in another PID namespace */
        sprintf(writer, "%d-%" PRIx64 ".spool", getpid(), stream);
    return spool_create(spool, path, destination, stream, error);
}

bool spool_is_locked(const char *path)
{
    int fd = raw_open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    bool is_held = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0;
    if (fd >= 0)
        raw_close(fd);
    return is_held;
}

void spool_peek(const char *path, struct spool_header *header)
{
    int fd = raw_open(path, O_RDONLY | O_NOFOLLOW);
    if (fd >= 0) {
        raw_read_at(fd, header, sizeof *header, 0);
        raw_close(fd);
    }
    header->destination.path[sizeof header->destination.path - 1] = 0;
    header->destination.place.stage[sizeof header->destination.place.stage - 1] = 0;
    header->ending.failure[sizeof header->ending.failure - 1] = 0;
}

void spool_each_of_owner(const char *folder, uint64_t owner,
                         void (*visit)(const char *path, void *context), void *context)
{
    char prefix[24], path[2 * PATH_MAX];
    size_t length = (size_t)sprintf(prefix, "%016" PRIx64 ".", owner);
    int fd = raw_open(folder, O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return;
    _Alignas(struct dirent64) char entries[4096] = "";
    for (long size; (size = KERNEL(getdents64, fd, (uintptr_t)entries, sizeof entries)) > 0;) {
        for (const struct dirent64 *entry = (void *)entries; (const char *)entry < entries + size;
             entry = (const void *)((const char *)entry + entry->d_reclen)) {
            snprintf(path, sizeof path, "%s/%s", folder, entry->d_name);
            if (strncmp(entry->d_name, prefix, length) == 0 && strstr(entry->d_name, ".spool"))
                visit(path, context);
        }
    }
    raw_close(fd);
}

bool spool_has_sweeper(const struct spool *spool)
{
    char path[PATH_MAX + 64];
    int folder_length = (int)(basename(spool->path) - spool->path);
    sprintf(path, "%.*s%016" PRIx64 "." OWNER_NAME ".spool", folder_length, spool->path,
            spool->header->destination.owner);
    return spool_is_locked(path);
}
