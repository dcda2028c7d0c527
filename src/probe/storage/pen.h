/* The usual path of io_log, for the wrappers that are worth a copy of their own. */
#pragma once

#include "base/range.h"
#include "probe/core/core.h"
#include "probe/storage/file.h"
#include "storage/record/journal.h"

/* The part of a writer that appends to its journal. */
struct pen {
    struct journal *journal;
    uint32_t epoch;
    uint64_t limit; /* the count at which its ring has no more room */
    uint64_t progress[PROGRESS_WIDTH], busy_until;
};

/* A thread takes its pen out of `ready` to use it. So a signal handler that interrupts it gets
 * another, which becomes the spare; and one that jumps out costs a pen, and nothing else. */
extern __thread struct thread_pens {
    struct pen *volatile ready, *volatile spare;
    uint32_t id;
    bool is_muted;
} thread_pens;

static inline bool pen_has_room(const struct pen *pen)
{
    return atomic_load_explicit(&pen->journal->count, memory_order_relaxed) < pen->limit;
}

static inline void pen_write(struct pen *pen, const struct io_file *file, const struct op *op)
{
    struct journal *journal = pen->journal;
    uint64_t count = atomic_load_explicit(&journal->count, memory_order_relaxed);
    uint64_t end = max_u64(op->start, op->end); /* the clock may have been set right meanwhile */
    journal->ops[count % JOURNAL_OPS] =
        (struct op){op->start,    end,
                    op->offset,   op->length,
                    file->number, op->thread ? op->thread : thread_pens.id,
                    op->api,      op->kind,
                    op->flags,    op->error,
                    op->variant,  op->parent,
                    op->call,     op->parent_call};
    atomic_store_explicit(&journal->count, count + 1, memory_order_release);

    if (op->parent_call)
        return;
    pen->progress[PROGRESS_CALLS] += !(op->flags & OP_IS_INLINE);
    pen->progress[PROGRESS_TIME] +=
        range_size((struct range){max_u64(op->start, pen->busy_until), end});
    pen->busy_until = max_u64(pen->busy_until, end);
    if (is_transfer(op))
        pen->progress[PROGRESS_BYTES + op->kind] += op->length;
}

static inline void pen_put_back(struct pen *pen)
{
    atomic_signal_fence(memory_order_seq_cst);
    if (thread_pens.ready)
        thread_pens.spare = thread_pens.ready;
    thread_pens.ready = pen;
}

/* `pen` has been taken, and may be NULL or stale. */
__attribute__((cold)) void io_log_slowly(struct pen *pen, struct io_file *file, struct op op);
/* The stream ended as the pen wrote `op`, perhaps without it. */
__attribute__((cold)) void io_log_if_missed(struct pen *pen, struct io_file *file, struct op op);

__attribute__((always_inline)) static inline void io_log_inline(struct io_file *file,
                                                                const struct op *op)
{
    struct pen *pen = thread_pens.ready;
    thread_pens.ready = NULL;
    atomic_signal_fence(memory_order_seq_cst);
    if (!pen || pen->epoch != probe_epoch() || file->announced_in != pen->epoch ||
        !pen_has_room(pen) || thread_pens.is_muted) {
        io_log_slowly(pen, file, *op);
        return;
    }
    pen_write(pen, file, op);
    atomic_signal_fence(memory_order_seq_cst);
    if (pen->epoch == probe_epoch())
        pen_put_back(pen);
    else
        io_log_if_missed(pen, file, *op);
}
