#include "launch/supervise/sweep.h"

#include "base/app/alloc.h"
#include "base/os/clock.h"
#include "base/os/process.h"
#include "base/os/rawio.h"
#include "launch/process/spool_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>

/* Its successor will finish it, and lead on. Sweeping it would publish the rank too early. */
static bool is_leader_amid_exec(const struct spool_header *header)
{
    return header->is_leader && header->ending.kind == ENDING_EXEC &&
           process_is_running(header->pid);
}

/* Fresh memory would cost a short stream more than all else. */
static uint8_t *kept_scratch(void)
{
    static __thread uint8_t *scratch;
    scratch = scratch ?: spool_map(-1, 0, spool_scratch_size());
    require_memory(scratch);
    return scratch;
}

static bool finish(struct spool *spool, const struct sweeper *sweeper, struct error *error)
{
    spool->scratch = kept_scratch();
    spool->collector = sweeper->collector;
    bool is_finished = spool_finish(spool, sweeper->flush, error);
    spool->collector = NULL;
    spool->scratch = NULL;
    return is_finished;
}

static void sweep_file(const char *path, const struct sweeper *sweeper)
{
    struct sweep_result result = {.spool = path, .outcome = SWEEP_FAILED};
    struct spool spool = {0};
    struct spool_header *seen = &(struct spool_header){0};
    spool_peek(path, seen);
    if (sweeper->path && strcmp(seen->destination.path, sweeper->path) != 0)
        return;
    enum spool_claim claim =
        is_leader_amid_exec(seen) ? CLAIM_IN_USE : spool_claim(&spool, path, &result.error);
    if (claim == CLAIM_TAKEN && is_leader_amid_exec(spool.header)) {
        spool_release(&spool);
        claim = CLAIM_IN_USE;
    }
    if (claim != CLAIM_FAILED)
        spool_peek(path, &result.header);
    if (claim == CLAIM_IN_USE && !result.header.stream)
        return; /* it came or went while we looked */
    if (claim == CLAIM_IN_USE)
        result.outcome = SWEEP_RUNNING;
    /* If this fails, so does the writer's next try, and it says why. */
    if (claim == CLAIM_IN_USE && sweeper->owner &&
        (outbox_waiting(&result.header) > 0 || result.header.outbox.is_neglected))
        outbox_collect(path, kept_scratch(), &result.error);
    if (claim == CLAIM_TAKEN && sweeper->ending && spool.header->pid == sweeper->pid &&
        spool.header->ending.kind == ENDING_UNSEEN) {
        spool.header->ending.kind = sweeper->ending->kind;
        spool.header->ending.status = sweeper->ending->status;
        spool.header->ending.time = sweeper->ending->time;
    }
    if (claim == CLAIM_TAKEN && finish(&spool, sweeper, &result.error))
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
           status.st_size > 0 && !spool_is_locked(path);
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
                spool_peek(spool.path, &spool.header);
            if (!spool.header.magic || !is_wanted(&spool.header, context)) {
                free(spool.path);
                continue;
            }
            spool.is_alive = is_leader_amid_exec(&spool.header) || spool_is_locked(spool.path);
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
        count += is_own_spool(own) && !spool_is_locked(owner) && !spool_is_locked(own);
    }
    if (folder)
        closedir(folder);
    return count;
}
