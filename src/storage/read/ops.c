#include "storage/read/ops.h"

#include "base/os/clock.h"
#include "storage/record/daos_calls.h"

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
    return op->error >= FIRST_DAOS_ERROR ? "DER" : op->error ? strerrorname_np(op->error) : NULL;
}

struct segment_reader {
    struct traced_op traced;
    op_taker *take;
    void *context;
};

static void begin_group(const struct transfer_group *group, void *context)
{
    struct segment_reader *reader = context;
    reader->traced =
        (struct traced_op){.module = group->module, .file = group->file, .rank = group->rank};
}

static void take_segment(enum op_kind kind, uint64_t index, const struct segment *segment,
                         void *context)
{
    (void)index;
    struct segment_reader *reader = context;
    uint64_t start = nanoseconds_in(segment->start), end = nanoseconds_in(segment->end);
    reader->traced.op = (struct op){start, end > start ? end : start, (uint64_t)segment->offset,
                                    (uint64_t)segment->length, .kind = kind};
    reader->traced.thread = segment->thread;
    reader->take(&reader->traced, reader->context);
}

bool each_op(struct io_job *job, op_taker *take, void *context, struct error *error)
{
    if (job->each_op) {
        job->each_op(job, take, context);
        return true;
    }
    struct segment_reader reader = {.take = take, .context = context};
    return job->each_transfer(job, &(struct transfer_observer){begin_group, take_segment, &reader},
                              error);
}
