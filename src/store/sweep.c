#include "store/sweep.h"

#include "base/alloc.h"
#include "base/process.h"
#include "base/rawio.h"
#include "store/notes.h"
#include "store/site.h"
#include "store/variables.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>

/* A spool is named OWNER.WRITER.spool, where the writer is a process id or this: */
#define OWNER_NAME "owner"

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
    if (RAW(mkdirat, AT_FDCWD, (uintptr_t)folder, 0700) != 0 && errno != EEXIST)
        return fail_errno(error, "cannot create the spool folder %s", folder);
    /* Anyone can make a folder of the default name before we do. */
    return *site_value(VARIABLE_SPOOL) ||
           (raw_stat(AT_FDCWD, folder, &status) && S_ISDIR(status.st_mode) &&
            status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH))) ||
           fail(error, "the spool folder %s is not this user's own", folder);
}

static void finish_predecessor(const char *path, struct spool *spool, spool_settler *settle)
{
    struct error ignored; /* the spool stays, for whoever sweeps */
    if (spool_claim(spool, path, &ignored) != CLAIM_TAKEN)
        return;
    spool->header->leads = false; /* this process goes on in that role */
    spool_finish(spool, settle, &ignored);
    spool_release(spool);
}

static bool create_in(const char *folder, struct spool *spool,
                      const struct destination *destination, uint64_t stream, spool_settler *settle,
                      struct error *error)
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
    finish_predecessor(path, spool, settle);
    if (raw_stat(AT_FDCWD, path, &(struct stat){0})) /* a namesake in another PID namespace */
        sprintf(writer, "%d-%" PRIx64 ".spool", getpid(), stream);
    return spool_create(spool, path, destination, stream, error);
}

bool spool_begin(struct spool *spool, const struct destination *destination, uint64_t stream,
                 spool_settler *settle, struct error *error)
{
    char folder[PATH_MAX];
    for (size_t choice = 0; spool_folder(choice, folder); choice++) {
        if (!prepare_folder(folder, error) ||
            !create_in(folder, spool, destination, stream, settle, error))
            continue;
        if (notes_begin(spool, error))
            return true;
        raw_unlink(spool->path);
        spool_release(spool);
    }
    return false;
}

static bool is_locked(const char *path)
{
    int fd = raw_open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    bool is_held = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0;
    if (fd >= 0)
        raw_close(fd);
    return is_held;
}

static void peek_at_header(const char *path, struct spool_header *header)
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

struct search {
    const char *recording;
    bool is_found;
};

/* This process itself may have been preloaded. */
static void look_for_appender(const char *path, void *context)
{
    struct search *search = context;
    struct spool_header header = {0};
    peek_at_header(path, &header);
    search->is_found |= header.pid != getpid() && is_locked(path) &&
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

/* Its successor will finish it, and lead on. Sweeping it would publish the rank too early. */
static bool is_leader_amid_exec(const struct spool_header *header)
{
    return header->leads && header->ending.kind == ENDING_EXEC && process_is_running(header->pid);
}

static void sweep_file(const char *path, const struct sweeper *sweeper)
{
    struct sweep_result result = {.spool = path, .outcome = SWEEP_FAILED};
    struct spool spool = {0};
    struct spool_header *seen = &(struct spool_header){0};
    peek_at_header(path, seen);
    if (sweeper->path && strcmp(seen->destination.path, sweeper->path) != 0)
        return;
    enum spool_claim claim =
        is_leader_amid_exec(seen) ? CLAIM_IN_USE : spool_claim(&spool, path, &result.error);
    if (claim == CLAIM_TAKEN && is_leader_amid_exec(spool.header)) {
        spool_release(&spool);
        claim = CLAIM_IN_USE;
    }
    if (claim != CLAIM_FAILED)
        peek_at_header(path, &result.header);
    if (claim == CLAIM_IN_USE && !result.header.stream)
        return; /* it came or went while we looked */
    if (claim == CLAIM_IN_USE)
        result.outcome = SWEEP_RUNNING;
    if (claim == CLAIM_TAKEN && sweeper->ending && spool.header->pid == sweeper->pid &&
        spool.header->ending.kind == ENDING_UNSEEN) {
        spool.header->ending.kind = sweeper->ending->kind;
        spool.header->ending.status = sweeper->ending->status;
        spool.header->ending.time = sweeper->ending->time;
    }
    if (claim == CLAIM_TAKEN && spool_finish(&spool, sweeper->settle, &result.error))
        result.outcome = SWEEP_FINISHED;
    spool_release(&spool);
    if (sweeper->observe)
        sweeper->observe(&result, sweeper->context);
}

/* A new one is not locked yet, and removing it would keep its launch from gathering. */
static bool is_left_by_killed_launch(const char *path)
{
    struct stat status;
    return fnmatch("*" SIGNATURES_ENDING, path, 0) == 0 && raw_stat(AT_FDCWD, path, &status) &&
           status.st_size > 0 && !is_locked(path);
}

bool sweep(const char *path, const struct sweeper *sweeper, struct error *error)
{
    DIR *folder = opendir(path);
    if (!folder && errno == ENOTDIR) {
        sweep_file(path, sweeper);
        return true;
    }
    if (!folder)
        return fail_errno(error, "%s", path);

    char pattern[32] = "*.spool";
    if (sweeper->owner)
        sprintf(pattern, "%016" PRIx64 ".*.spool", sweeper->owner);
    for (int owners = 0; owners < 2; owners++) {
        rewinddir(folder);
        for (const struct dirent *entry; (entry = readdir(folder));) {
            char file[PATH_MAX];
            snprintf(file, sizeof file, "%s/%s", path, entry->d_name);
            if (fnmatch(pattern, entry->d_name, 0) == 0 &&
                (strstr(entry->d_name, "." OWNER_NAME ".") != NULL) == owners)
                sweep_file(file, sweeper);
            else if (owners && is_left_by_killed_launch(file))
                unlink(file);
        }
    }
    closedir(folder);
    return true;
}

static bool is_own_spool(const char *path)
{
    struct stat status;
    return fnmatch("*.spool", path, 0) == 0 && raw_stat(AT_FDCWD, path, &status) &&
           status.st_uid == geteuid();
}

void spool_list_find(struct spool_list *list,
                     bool (*is_wanted)(const struct spool_header *header, void *context),
                     void *context)
{
    char path[PATH_MAX];
    for (size_t choice = 0; spool_folder(choice, path); choice++) {
        DIR *folder = opendir(path);
        for (const struct dirent *entry; folder && (entry = readdir(folder));) {
            struct listed_spool spool = {.path = xformat("%s/%s", path, entry->d_name)};
            if (is_own_spool(spool.path))
                peek_at_header(spool.path, &spool.header);
            if (!spool.header.magic || !is_wanted(&spool.header, context)) {
                free(spool.path);
                continue;
            }
            spool.is_alive = is_leader_amid_exec(&spool.header) || is_locked(spool.path);
            *APPEND(list->items, list->count) = spool;
        }
        if (folder)
            closedir(folder);
    }
}

void spool_list_free(struct spool_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].path);
    free(list->items);
    *list = (struct spool_list){0};
}

void spool_mark_alive(const char *path)
{
    uint64_t now = clock_now();
    int fd = raw_open(path, O_WRONLY | O_NOFOLLOW);
    KERNEL(pwrite64, fd, (uintptr_t)&now, sizeof now, offsetof(struct spool_header, last_alive));
    if (fd >= 0)
        raw_close(fd);
}

size_t count_abandoned_spools(const char *path)
{
    DIR *folder = opendir(path);
    size_t count = 0;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        char own[PATH_MAX], owner[PATH_MAX];
        snprintf(own, sizeof own, "%s/%s", path, entry->d_name);
        snprintf(owner, sizeof owner, "%s/%.16s." OWNER_NAME ".spool", path, entry->d_name);
        count += is_own_spool(own) && !is_locked(owner) && !is_locked(own);
    }
    if (folder)
        closedir(folder);
    return count;
}

bool spool_has_sweeper(const struct spool *spool)
{
    char path[PATH_MAX + 64];
    int folder_length = (int)(basename(spool->path) - spool->path);
    sprintf(path, "%.*s%016" PRIx64 "." OWNER_NAME ".spool", folder_length, spool->path,
            spool->header->destination.owner);
    return is_locked(path);
}
