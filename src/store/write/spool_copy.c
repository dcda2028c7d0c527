#include "store/write/spool_copy.h"

#include "base/os/clock.h"
#include "base/os/rawio.h"
#include "base/range.h"
#include "store/write/spool_files.h"

#include <sys/mman.h>

enum {
    PAUSES = 1000,
    TRIES = 8,
    HEAD_WORDS = 16,
};

struct source {
    int fd;
    struct spool_header *header; /* at the start of a mapping of the whole file */
    size_t size;
};

static void pause_briefly(void)
{
    KERNEL(nanosleep, (uintptr_t) & (struct timespec){.tv_nsec = NS_PER_MS});
}

void spool_begin_rewriting(struct spool_header *header)
{
    for (int pauses = 0;; pauses++) {
        header->rewriters++;
        if (!header->is_being_copied)
            break;
        header->rewriters--;
        pause_briefly();
        if (pauses == PAUSES)
            header->is_being_copied = false;
    }
    header->rewrites++;
}

void spool_end_rewriting(struct spool_header *header)
{
    header->rewriters--;
}

/* The head, which counts what the lane holds, is read first and a word at a time. The rest is not
 * read through the mapping, which would fill the holes of a sparse lane. */
static bool copy_lane(const struct source *source, uint64_t offset, struct lane *copy)
{
    const struct lane *lane = (const struct lane *)((const char *)source->header + offset);
    size_t head = HEAD_WORDS * sizeof(uint64_t), size = copy->size;
    for (int tries = 0; tries < TRIES; tries++) {
        copy->state = lane->state;
        for (size_t i = 0; i < HEAD_WORDS - sizeof *lane / sizeof(uint64_t); i++)
            copy->rows[i] = __atomic_load_n(&lane->rows[i], __ATOMIC_ACQUIRE);
        if (raw_read_at(source->fd, (char *)copy + head, size - head, offset + head) !=
            (ssize_t)(size - head))
            return false;
        if (lane->state >> 32 == copy->state >> 32)
            return sizeof *lane + (uint32_t)copy->state <= size;
    }
    return false;
}

/* Backwards, since a row may refer to rows of earlier lanes. */
static bool copy_lanes(const struct source *source, struct spool *copy, struct error *error)
{
    const struct spool_header *header = source->header;
    uint32_t count = header->lane_count;
    uint64_t offset = header->size;
    for (uint32_t i = 0; i < count; i++) {
        struct lane lane;
        if (raw_read_at(source->fd, &lane, sizeof lane, offset) != sizeof lane ||
            lane.size > LANE_MAX_SIZE || lane.width > TABLE_MAX_WIDTH ||
            !fits_within(offset, lane.size, source->size) ||
            !spool_add_lane(copy, lane.kind, lane.width, lane.size, error))
            return false;
        copy->lanes[i]->is_private = lane.is_private;
        offset += copy->lanes[i]->size;
    }
    /* A ring's chunks are numbered only as the stream ends, so its lanes stay empty. */
    for (uint32_t i = count; i-- > 0;) {
        offset -= copy->lanes[i]->size;
        if (!ring_has_lane(&header->ring, i) && !copy_lane(source, offset, copy->lanes[i]))
            return false;
    }
    return header->lane_count == count;
}

/* A rewriter that outlasts the wait is stopped, dead, or stuck in an append, and changes nothing.
 */
static bool copy_at_rest(const struct source *source, struct spool *copy, struct error *error)
{
    struct spool_header *header = source->header;
    header->is_being_copied = true;
    for (int pauses = 0; header->rewriters > 0 && pauses < PAUSES / 2; pauses++)
        pause_briefly();
    uint32_t rewrites = header->rewrites;
    bool is_copied = copy_lanes(source, copy, error) && header->rewrites == rewrites;
    header->is_being_copied = false;

    struct ending *ending = &copy->header->ending;
    *ending = header->ending;
    if (ending->kind == ENDING_UNSEEN) {
        ending->kind = ENDING_COPIED;
        ending->time = clock_now();
    }
    return is_copied;
}

/* The copy counts on all that its stream had sent by then. */
static bool complete_sent_chunks(const struct source *source, struct spool *copy,
                                 struct error *error)
{
    copy->header->missed = source->header->missed;
    for (size_t i = 0; i < SPOOL_METERS; i++)
        copy->header->meters[0][i] = meter_sum(source->header, i);
    return source->header->size <= source->size && spool_map_scratch(copy, error) &&
           outbox_empty(source->header, copy->scratch, error);
}

/* Leaves `copy` without a header if there is nothing to copy. */
static bool try_copying(const char *path, const struct destination *target, struct spool *copy,
                        struct error *error)
{
    struct source source = {raw_open(path, O_RDWR | O_NOFOLLOW), NULL, 0};
    struct stat status;
    if (source.fd < 0)
        return errno == ENOENT;
    source.size = raw_stat(source.fd, "", &status) ? (size_t)status.st_size : 0;
    source.header = source.size > sizeof *source.header ? raw_map(source.fd, 0, source.size) : NULL;
    bool is_copied =
        source.header &&
        (source.header->is_optional ||
         (spool_create(copy, NULL, target, source.header->stream, error) &&
          copy_at_rest(&source, copy, error) && complete_sent_chunks(&source, copy, error)));
    if (source.header)
        raw_unmap(source.header, source.size);
    raw_close(source.fd);
    return is_copied;
}

bool spool_copy(const char *path, const struct destination *target, spool_flusher *flush,
                struct error *error)
{
    for (int tries = 0; tries < TRIES; tries++) {
        struct spool copy = {0};
        bool is_copied = try_copying(path, target, &copy, error), is_written = true;
        if (is_copied && copy.header) {
            copy.header->destination.is_copy = true;
            is_written = spool_finish(&copy, flush, error);
        }
        spool_release(&copy);
        if (is_copied)
            return is_written;
    }
    return fail(error, "cannot copy the spool %s", path);
}

struct following {
    const struct spool *leader;
    spool_flusher *flush;
};

static void copy_follower(const char *path, void *context)
{
    const struct following *following = context;
    if (strcmp(path, following->leader->path) != 0)
        spool_copy(path, &following->leader->header->destination, following->flush,
                   &(struct error){0});
}

void spool_copy_followers(const struct spool *leader, spool_flusher *flush)
{
    spool_each_of_owner(folder_of(leader->path).path, leader->header->destination.owner,
                        copy_follower, &(struct following){leader, flush});
}
