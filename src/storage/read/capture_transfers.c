/* Regroups a trace by file and rank. A first pass counts each group, which gives every transfer its
 * place. A second deals them out to batches, which wait in a temporary file unless there is only
 * one. Each batch is then put in order in memory. */
#include "base/app/alloc.h"
#include "base/app/files/file.h"
#include "base/os/clock.h"
#include "base/range.h"
#include "storage/read/capture.h"
#include "storage/read/ops.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    BATCH_SIZE = 1 << 19,
    BUFFERED = 1 << 9, /* of each batch, on their way to the file */
};

struct placed {
    uint64_t offset, length, start, end;
    uint32_t thread;
    uint32_t place : 31, is_approximate : 1; /* within its batch */
};

struct counted_group {
    struct transfer_group group;
    uint64_t next_place[DIRECTIONS];
};

struct batch {
    size_t written, buffered;
    struct placed buffer[BUFFERED];
};

struct regrouping {
    struct io_job *job;
    struct idmap groups_by_key[MAX_MODULES];
    struct counted_group **groups;
    size_t group_count;
    struct pool pool;
    uint64_t total;
    struct placed *ordered; /* one batch */
    struct batch *batches;
    int fd, cause;
};

static struct counted_group *group_of(struct regrouping *work, const struct traced_op *traced)
{
    const struct op *op = &traced->op;
    if (!is_transfer(op) || (op->flags & OP_IS_INLINE && op->length == 0))
        return NULL;
    uint64_t key = (uint64_t)traced->file->position << 32 | (uint64_t)traced->rank;
    struct counted_group *counted = idmap_get(&work->groups_by_key[traced->module->id], key);
    if (counted)
        return counted;
    const char *host = idmap_get(&work->job->capture->hosts, (uint64_t)traced->rank);
    counted = pool_take(&work->pool, sizeof *counted);
    counted->group =
        (struct transfer_group){traced->module, traced->file, traced->rank, host ? host : "", {0}};
    require_memory(idmap_put(&work->groups_by_key[traced->module->id], key, counted));
    return *APPEND(work->groups, work->group_count) = counted;
}

static void count_op(const struct traced_op *traced, void *work)
{
    struct counted_group *counted = group_of(work, traced);
    if (counted)
        counted->group.counts[traced->op.kind]++;
}

static int compare_groups(const void *left, const void *right)
{
    const struct transfer_group *a = &(*(struct counted_group *const *)left)->group;
    const struct transfer_group *b = &(*(struct counted_group *const *)right)->group;
    if (a->module != b->module)
        return a->module->id < b->module->id ? -1 : 1;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return a->file->position < b->file->position ? -1 : 1;
}

static void assign_places(struct regrouping *work)
{
    if (work->group_count > 0)
        qsort(work->groups, work->group_count, sizeof(struct counted_group *), compare_groups);
    for (size_t i = 0; i < work->group_count; i++) {
        struct counted_group *counted = work->groups[i];
        counted->next_place[OP_WRITE] = work->total;
        counted->next_place[OP_READ] = work->total + counted->group.counts[OP_WRITE];
        work->total = counted->next_place[OP_READ] + counted->group.counts[OP_READ];
    }
}

static void spill(struct regrouping *work, size_t number)
{
    struct batch *batch = &work->batches[number];
    size_t size = batch->buffered * sizeof(struct placed);
    errno = ENOSPC; /* what a short write means */
    if (pwrite(work->fd, batch->buffer, size,
               (off_t)((number * BATCH_SIZE + batch->written) * sizeof(struct placed))) !=
        (ssize_t)size)
        work->cause = errno;
    batch->written += batch->buffered;
    batch->buffered = 0;
}

static void deal_op(const struct traced_op *traced, void *context)
{
    struct regrouping *work = context;
    const struct op *op = &traced->op;
    struct counted_group *counted = group_of(work, traced);
    uint64_t place = counted ? counted->next_place[op->kind]++ : UINT64_MAX;
    if (place >= work->total)
        return;
    struct placed placed = {op->offset,
                            op->length,
                            op->start,
                            op->end,
                            op->thread,
                            place % BATCH_SIZE,
                            (op->flags & OP_IS_APPROXIMATE) != 0};
    if (!work->batches) {
        work->ordered[place] = placed;
        return;
    }
    struct batch *batch = &work->batches[place / BATCH_SIZE];
    batch->buffer[batch->buffered++] = placed;
    if (batch->buffered == BUFFERED)
        spill(work, place / BATCH_SIZE);
}

static void order_batch(struct regrouping *work, size_t number)
{
    struct batch *batch = &work->batches[number];
    spill(work, number);
    for (size_t done = 0; !work->cause && done < batch->written; done += BUFFERED) {
        size_t count = min_u64(batch->written - done, BUFFERED);
        if (!read_exactly(work->fd, batch->buffer, count * sizeof(struct placed),
                          (number * BATCH_SIZE + done) * sizeof(struct placed)))
            work->cause = errno;
        for (size_t i = 0; !work->cause && i < count; i++)
            work->ordered[batch->buffer[i].place] = batch->buffer[i];
    }
}

static void deliver(struct regrouping *work, const struct transfer_observer *observer)
{
    uint64_t place = 0;
    for (size_t i = 0; !work->cause && i < work->group_count; i++) {
        const struct transfer_group *group = &work->groups[i]->group;
        observer->begin(group, observer->context);
        for (int kind = OP_WRITE; kind >= OP_READ; kind--) {
            for (uint64_t index = 0; index < group->counts[kind]; index++, place++) {
                if (work->batches && place % BATCH_SIZE == 0)
                    order_batch(work, place / BATCH_SIZE);
                if (work->cause)
                    return;
                const struct placed *placed = &work->ordered[place % BATCH_SIZE];
                struct segment segment = {(int64_t)placed->offset,
                                          (int64_t)placed->length,
                                          (double)placed->start / NS_PER_SECOND,
                                          (double)placed->end / NS_PER_SECOND,
                                          placed->thread,
                                          placed->is_approximate};
                observer->take(kind, index, &segment, observer->context);
            }
        }
    }
}

bool capture_each_transfer(struct io_job *job, const struct transfer_observer *observer,
                           struct error *error)
{
    struct regrouping work = {.job = job, .fd = -1};
    capture_each_op(job, count_op, &work);
    assign_places(&work);
    work.ordered = xcalloc(min_u64(work.total, BATCH_SIZE) + 1, sizeof *work.ordered);
    if (work.total > BATCH_SIZE) {
        work.batches = xcalloc(work.total / BATCH_SIZE + 1, sizeof *work.batches);
        work.fd = file_temporary(error);
        work.cause = work.fd < 0 ? errno : 0;
    }
    if (!work.cause)
        capture_each_op(job, deal_op, &work);
    deliver(&work, observer);

    if (work.fd >= 0)
        close(work.fd);
    for (size_t id = 0; id < MAX_MODULES; id++)
        idmap_free(&work.groups_by_key[id]);
    free(work.groups);
    free(work.ordered);
    free(work.batches);
    pool_free(&work.pool);
    errno = work.cause;
    if (work.cause && work.fd >= 0)
        error_set_errno(error, "its temporary file in TMPDIR");
    return !work.cause || fail_in(error, "cannot sort the trace");
}
