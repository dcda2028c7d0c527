#include "store/write/spool_files.h"

#include "base/os/folder.h"
#include "base/os/rawio.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>

enum {
    MOST_LEFT = 32, /* beyond these the collector is behind, or cannot write */
};

static bool can_take_more(const struct collector *collector)
{
    return collector && collector_is_there(collector) && collector->left < MOST_LEFT;
}

/* The collector closes before its last sweep, which waits for the spools that are left to it. While
 * it has any it comes back unasked, and takes many in one sweep. */
static bool leave_to(struct collector *collector, struct spool_header *header)
{
    if (!atomic_exchange(&header->is_left, true) && collector->left++ % (MOST_LEFT / 2) == 0)
        collector_ring(collector);
    return collector_is_there(collector);
}

/* Nobody would find a spool that the program has removed. */
bool spool_leave_to_collector(const struct spool *spool)
{
    return can_take_more(spool->collector) && !spool->header->is_leader &&
           KERNEL(faccessat, AT_FDCWD, (uintptr_t)spool->path, F_OK) != -ENOENT &&
           leave_to(spool->collector, spool->header);
}

static void name_by_stream(char *writer, uint64_t stream)
{
    sprintf(writer, "%d-%" PRIx64 ".spool", getpid(), stream);
}

static bool move_aside(struct spool *spool)
{
    char path[PATH_MAX + 64];
    name_by_stream(strchr(basename(strcpy(path, spool->path)), '.') + 1, // NOLINT(*strcpy)
                   spool->header->stream);
    if (strlen(path) >= sizeof spool->path ||
        KERNEL(renameat, AT_FDCWD, (uintptr_t)spool->path, AT_FDCWD, (uintptr_t)path) != 0)
        return false;
    memcpy(spool->path, path, strlen(path) + 1);
    return true;
}

static void clear_predecessor(const char *path, struct spool *spool, struct collector *collector,
                              spool_flusher *flush)
{
    struct error ignored; /* the spool stays, for whoever sweeps */
    if (spool_claim(spool, path, &ignored) != CLAIM_TAKEN)
        return;
    spool->header->is_leader = false; /* this process goes on in that role */
    if (!can_take_more(collector) || !move_aside(spool) || !leave_to(collector, spool->header))
        spool_finish(spool, flush, &ignored);
    spool_release(spool);
}

bool spool_create_in(const char *folder, struct spool *spool, const struct destination *destination,
                     uint64_t stream, spool_flusher *flush, struct error *error)
{
    char path[PATH_MAX + 64];
    char *writer = path + sprintf(path, "%s/%016" PRIx64 ".", folder, destination->owner);
    bool is_owner = stream == destination->owner;
    if (is_owner)
        sprintf(writer, OWNER_NAME ".spool");
    else
        sprintf(writer, "%d.spool", getpid());
    struct collector *collector = is_owner || destination->place.launch
                                      ? NULL
                                      : spool_find_collector(path, destination->owner);
    bool is_made = spool_create(spool, path, destination, stream, error);
    if (!is_made && errno == EEXIST) {
        clear_predecessor(path, spool, collector, flush);
        if (raw_stat(AT_FDCWD, path, &(struct stat){0})) /* a namesake in another PID namespace */
            name_by_stream(writer, stream);
        is_made = spool_create(spool, path, destination, stream, error);
    }
    if (is_made)
        spool->collector = collector;
    else
        spool_drop_collector(collector);
    return is_made;
}

bool spool_is_locked(const char *path)
{
    int fd = raw_open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    bool is_held = fd >= 0 && RAW(flock, fd, LOCK_SH | LOCK_NB) != 0;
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

struct listing {
    const char *folder;
    char prefix[24];
    void (*visit)(const char *path, void *context);
    void *context;
};

static void visit_if_owners(int folder, const char *name, void *context)
{
    (void)folder;
    const struct listing *listing = context;
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", listing->folder, name);
    if (strncmp(name, listing->prefix, strlen(listing->prefix)) == 0 && strstr(name, ".spool"))
        listing->visit(path, listing->context);
}

void spool_each_of_owner(const char *folder, uint64_t owner,
                         void (*visit)(const char *path, void *context), void *context)
{
    struct listing listing = {folder, "", visit, context};
    sprintf(listing.prefix, "%016" PRIx64 ".", owner);
    folder_each(folder, visit_if_owners, &listing);
}

bool spool_has_sweeper(const struct spool *spool)
{
    char path[SPOOL_NAME_SIZE];
    spool_name_owners(spool->path, spool->header->destination.owner, path);
    return spool_is_locked(path);
}
