#include "storage/read/ops.h"

#include "base/app/alloc.h"
#include "base/os/clock.h"
#include "base/text/errno_name.h"
#include "storage/record/daos_calls.h"

#include <stdlib.h>

const char *op_kind_name(unsigned kind)
{
    static const char *const names[OP_KIND_COUNT] = {
        "read",     "write",       "open",      "close",  "seek",    "stat",   "mmap",
        "fsync",    "fdatasync",   "flush",     "dup",    "fileno",  "fdopen", "truncate",
        "allocate", "rename_from", "rename_to", "remove", "mkdir",   "list",   "link",
        "other",    "munmap",      "sync",      "lock",   "inquire", "change", "advise"};
    return kind < OP_KIND_COUNT ? names[kind] : "unknown";
}

const char *op_error_name(const struct op *op)
{
    return op->error == UNKNOWN_ERROR      ? "failed"
           : op->error >= FIRST_DAOS_ERROR ? "DER"
           : op->error                     ? errno_name(op->error)
                                           : NULL;
}

struct op op_of_segment(enum op_kind kind, const struct segment *segment)
{
    uint64_t start = nanoseconds_in(segment->start), end = nanoseconds_in(segment->end);
    return (struct op){start, end > start ? end : start, (uint64_t)segment->offset,
                       (uint64_t)segment->length, .kind = kind};
}

bool log_selects_moment(const struct io_job *job, const struct op *op)
{
    if (!selects_by(job->selection, BY_MOMENTS))
        return true;
    struct range time = selection_time(job->selection);
    uint64_t moment = moment_of(op->start, op->end);
    return !selects_by(job->selection, 1 << BY_PHASE) && moment >= time.start && moment < time.end;
}

static bool selects_group(const struct io_job *job, const struct transfer_group *group)
{
    return !group->file->is_left_out && selection_has_rank(job->selection, group->rank);
}

struct segment_reader {
    const struct io_job *job;
    struct traced_op traced;
    bool is_chosen;
    op_taker *take;
    void *context;
};

static void begin_group(const struct transfer_group *group, void *context)
{
    struct segment_reader *reader = context;
    reader->is_chosen = selects_group(reader->job, group);
    reader->traced =
        (struct traced_op){.module = group->module, .file = group->file, .rank = group->rank};
}

static void take_segment(enum op_kind kind, uint64_t index, const struct segment *segment,
                         void *context)
{
    (void)index;
    struct segment_reader *reader = context;
    if (!reader->is_chosen)
        return;
    reader->traced.op = op_of_segment(kind, segment);
    reader->traced.thread = segment->thread;
    if (log_selects_moment(reader->job, &reader->traced.op))
        reader->take(&reader->traced, reader->context);
}

bool each_op(struct io_job *job, op_taker *take, void *context, struct error *error)
{
    if (job->each_op) {
        job->each_op(job, take, context);
        return true;
    }
    struct segment_reader reader = {job, .take = take, .context = context};
    return job->each_transfer(job, &(struct transfer_observer){begin_group, take_segment, &reader},
                              error);
}

/* A group says how many transfers it has before they come, so a first pass counts them. */
struct sieve {
    const struct io_job *job;
    const struct transfer_observer *observer; /* NULL in the first pass */
    struct counts {
        uint64_t of[DIRECTIONS];
    } * counts; /* by group */
    size_t count, begun;
    uint64_t passed[DIRECTIONS];
    bool is_chosen;
};

static void sift_group(const struct transfer_group *group, void *context)
{
    struct sieve *sieve = context;
    if (sieve->begun++ == sieve->count)
        (void)APPEND(sieve->counts, sieve->count);
    struct transfer_group chosen = *group;
    memcpy(chosen.counts, &sieve->counts[sieve->begun - 1], sizeof chosen.counts);
    memset(sieve->passed, 0, sizeof sieve->passed);
    sieve->is_chosen = selects_group(sieve->job, group);
    if (sieve->observer && (chosen.counts[OP_READ] || chosen.counts[OP_WRITE]))
        sieve->observer->begin(&chosen, sieve->observer->context);
}

static void sift_segment(enum op_kind kind, uint64_t index, const struct segment *segment,
                         void *context)
{
    (void)index;
    struct sieve *sieve = context;
    struct op op = op_of_segment(kind, segment);
    uint64_t *count = &sieve->counts[sieve->begun - 1].of[kind];
    if (!sieve->is_chosen || !log_selects_moment(sieve->job, &op))
        return;
    if (!sieve->observer)
        ++*count;
    else if (sieve->passed[kind] < *count)
        sieve->observer->take(kind, sieve->passed[kind]++, segment, sieve->observer->context);
}

bool each_transfer(struct io_job *job, const struct transfer_observer *observer,
                   struct error *error)
{
    if (job->capture || !job->is_narrowed)
        return job->each_transfer(job, observer, error);
    struct sieve sieve = {.job = job};
    const struct transfer_observer sifting = {sift_group, sift_segment, &sieve};
    bool is_read = job->each_transfer(job, &sifting, error);
    sieve.observer = observer;
    sieve.begun = 0;
    is_read = is_read && job->each_transfer(job, &sifting, error);
    free(sieve.counts);
    return is_read;
}
