/* The usual path of io_log, for the wrappers that are worth a copy of their own. */
#pragma once

#include "base/range.h"
#include "probe/core/core.h"
#include "probe/stacks/sampling.h"
#include "probe/storage/file.h"
#include "probe/storage/nesting.h"
#include "storage/record/journal.h"

#define NEVER UINT32_MAX

/* What a stream has been told so far. */
struct declared {
    uint32_t apis; /* a bit for each */
    uint16_t last_symbol;
};

/* The part of a writer that appends to its journal. */
struct appender {
    struct journal *journal;
    uint32_t epoch;
    struct declared declared; /* as far as it knows */
    uint32_t namer;           /* its number among those that have names of their own, or NEVER */
    uint32_t ring_mask;
    uint64_t limit; /* the count at which its ring has no more room */
    uint64_t progress[PROGRESS_WIDTH], busy_until;
};

/* A thread takes its appender out of `ready` to use it. So a signal handler that interrupts it gets
 * another, which becomes the spare; and one that jumps out costs an appender, and nothing else. */
extern __thread struct thread_appenders {
    struct appender *volatile ready, *volatile spare;
    uint32_t id;
    bool is_muted;
} thread_appenders;

static inline bool appender_has_space(const struct appender *appender)
{
    return atomic_load_explicit(&appender->journal->count, memory_order_relaxed) < appender->limit;
}

static inline bool appender_knows_file(const struct appender *appender, const struct io_file *file)
{
    return file->named_by == appender->namer || file->announced_in == appender->epoch;
}

static inline bool appender_knows_call(const struct appender *appender, const struct op *op)
{
    return appender->declared.apis >> op->api & 1 && op->function <= appender->declared.last_symbol;
}

static inline struct schedule *schedule_of(const struct op *op)
{
    return &schedules[is_format_api(op->api) ? CALLS_OF_FORMATS : CALLS_OF_STORAGE];
}

static inline void appender_write(struct appender *appender, const struct io_file *file,
                                  const struct op *op)
{
    struct journal *journal = appender->journal;
    uint64_t count = atomic_load_explicit(&journal->count, memory_order_relaxed);
    uint64_t end = max_u64(op->start, op->end); /* the clock may have been set right meanwhile */
    journal->ops[count & appender->ring_mask] =
        (struct op){op->start,    end,
                    op->offset,   op->length,
                    file->number, op->thread ? op->thread : thread_appenders.id,
                    op->api,      op->kind,
                    op->flags,    op->error,
                    op->variant,  op->parent,
                    op->call,     op->parent_call,
                    op->handle,   op->function,
                    op->stack};
    atomic_store_explicit(&journal->count, count + 1, memory_order_release);

    if (op->parent_call)
        nesting_count_beneath(op);
    if (op_is_nested(op))
        return;
    schedule_of(op)->latest_end = end;
    if (is_format_api(op->api))
        return;
    appender->progress[PROGRESS_CALLS] += !(op->flags & OP_IS_INLINE);
    appender->progress[PROGRESS_TIME] +=
        range_size((struct range){max_u64(op->start, appender->busy_until), end});
    appender->busy_until = max_u64(appender->busy_until, end);
    if (is_transfer(op))
        appender->progress[PROGRESS_BYTES + op->kind] += op->length;
}

static inline void appender_put_back(struct appender *appender)
{
    atomic_signal_fence(memory_order_seq_cst);
    if (thread_appenders.ready)
        thread_appenders.spare = thread_appenders.ready;
    thread_appenders.ready = appender;
}

/* `appender` has been taken, and may be NULL or stale. */
__attribute__((cold)) void io_log_slowly(struct appender *appender, struct io_file *file,
                                         struct op op);
/* The stream ended as the appender wrote `op`, perhaps without it. */
__attribute__((cold)) void io_log_if_missed(struct appender *appender, struct io_file *file,
                                            struct op op);

__attribute__((always_inline)) static inline void io_log_inline(struct io_file *file,
                                                                const struct op *op)
{
    struct appender *appender = thread_appenders.ready;
    thread_appenders.ready = NULL;
    atomic_signal_fence(memory_order_seq_cst);
    if (!appender || appender->epoch != probe_epoch() || !appender_knows_file(appender, file) ||
        !appender_knows_call(appender, op) || !appender_has_space(appender) ||
        thread_appenders.is_muted || (unsigned)file->unwanted_apis >> op->api & 1 ||
        sample_is_due(schedule_of(op), op->end)) {
        io_log_slowly(appender, file, *op);
        return;
    }
    appender_write(appender, file, op);
    atomic_signal_fence(memory_order_seq_cst);
    if (appender->epoch == probe_epoch())
        appender_put_back(appender);
    else
        io_log_if_missed(appender, file, *op);
}
