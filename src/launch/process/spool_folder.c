#include "launch/process/spool_folder.h"

#include "base/os/rawio.h"
#include "launch/process/site.h"
#include "launch/process/variables.h"
#include "store/write/notes.h"

#include <stdio.h>

bool spool_folder(size_t choice, char folder[PATH_MAX])
{
    static const char *const parents[SPOOL_FOLDER_CHOICES] = {"/dev/shm", "/tmp"};
    const char *chosen = site_value(VARIABLE_SPOOL);
    if (*chosen) {
        snprintf(folder, PATH_MAX, "%s", chosen);
        return choice == 0;
    }
    if (choice >= SPOOL_FOLDER_CHOICES)
        return false;
    snprintf(folder, PATH_MAX, "%s/weft-%u", parents[choice], geteuid());
    return true;
}

static bool prepare_folder(const char *folder, struct error *error)
{
    struct stat status;
    if (!raw_make_folder(folder, 0700) && errno != EEXIST)
        return fail_errno(error, "cannot create the spool folder %s", folder);
    /* Anyone can make a folder of the default name before we do. */
    return *site_value(VARIABLE_SPOOL) ||
           (raw_stat(AT_FDCWD, folder, &status) && S_ISDIR(status.st_mode) &&
            status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH))) ||
           fail(error, "the spool folder %s is not this user's own", folder);
}

bool spool_begin(struct spool *spool, const struct destination *destination, uint64_t stream,
                 spool_flusher *flush, struct error *error)
{
    char folder[PATH_MAX];
    for (size_t choice = 0; spool_folder(choice, folder); choice++) {
        if (!prepare_folder(folder, error) ||
            !spool_create_in(folder, spool, destination, stream, flush, error))
            continue;
        if (notes_begin(spool, error))
            return true;
        raw_unlink(spool->path);
        spool_release(spool);
    }
    return false;
}

struct search {
    const char *recording;
    bool is_found;
};

/* This process itself may have been preloaded. */
static void look_for_appender(const char *path, void *context)
{
    struct search *search = context;
    struct spool_header header = {0};
    spool_peek(path, &header);
    search->is_found |= header.pid != getpid() && spool_is_locked(path) &&
                        raw_is_same_file(header.destination.path, search->recording);
}

bool spool_is_appending_to(const char *recording)
{
    struct search search = {recording, false};
    char folder[PATH_MAX];
    for (size_t choice = 0; spool_folder(choice, folder); choice++)
        spool_each_of_owner(folder, 0, look_for_appender, &search);
    return search.is_found;
}
