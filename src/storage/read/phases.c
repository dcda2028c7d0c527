#include "storage/read/phases.h"

#include "base/app/alloc.h"
#include "base/range.h"
#include "storage/read/capture.h"
#include "storage/read/workers.h"
#include "store/format/note_keys.h"
#include "store/read/rows.h"
#include "store/read/stream.h"

#include <stdlib.h>

/* Until it ends, its `own` is the process's at its start. */
struct marked {
    struct phase phase;
    size_t process;
    struct marked *outer, *next;
};

struct marking {
    const struct captured_stream *stream;
    struct marked *first, **last_link;
    struct idmap innermost; /* by thread */
    struct pool pool;
};

static void conclude(struct phase *phase, uint64_t time, const uint64_t progress[PROGRESS_WIDTH])
{
    phase->duration = range_size((struct range){phase->start, time});
    for (size_t i = 0; i < PROGRESS_WIDTH; i++)
        phase->progress[i] = phase->own[i] = range_size((struct range){phase->own[i], progress[i]});
}

static bool take_mark(const uint64_t fields[], struct cursor name, void *context)
{
    struct marking *marking = context;
    const struct stream *stream = marking->stream->stream;
    uint64_t time = fields[MARK_TIME] + (uint64_t)marking->stream->shift;
    struct marked *current = idmap_remove(&marking->innermost, fields[MARK_THREAD]);
    if (name.left > 0) {
        struct marked *marked = pool_take(&marking->pool, sizeof *marked);
        marked->phase = (struct phase){pool_copy(&marking->pool, name.at, name.left),
                                       marking->stream->rank,
                                       stream_number(stream, NOTE_PID),
                                       fields[MARK_THREAD],
                                       current ? current->phase.depth + 1 : 0,
                                       .start = time};
        memcpy(marked->phase.own, fields + MARK_PROGRESS, sizeof marked->phase.own);
        marked->process = marking->stream->process;
        marked->outer = current;
        current = *marking->last_link = marked;
        marking->last_link = &marked->next;
    } else if (current) { /* a forked child may end a phase that its parent began */
        conclude(&current->phase, time, fields + MARK_PROGRESS);
        current->phase.has_ended = true;
        current = current->outer;
    }
    if (current)
        require_memory(idmap_put(&marking->innermost, fields[MARK_THREAD], current));
    return true;
}

static void read_stream(struct io_job *job, struct marking *marking)
{
    const struct captured_stream *stream = marking->stream;
    struct marked **first = marking->last_link;
    uint64_t ending = stream->stream->ending.time;
    stream_each_row(job->capture->recording, stream->stream, CHUNK_IO_MARKS, take_mark, marking);
    for (struct marked *marked = *first; marked; marked = marked->next)
        if (!marked->phase.has_ended)
            conclude(&marked->phase,
                     ending ? ending + (uint64_t)stream->shift : job->end_date - job->start_date,
                     stream->progress);
    idmap_free(&marking->innermost);
    marking->innermost = (struct idmap){0};
}

/* A phase's start or end, at which it takes the running sums of its process's descendants. */
struct boundary {
    uint64_t time;
    struct marked *marked;
    bool is_end;
};

struct sweep {
    const size_t *parents;
    uint64_t (*below)[PROGRESS_WIDTH]; /* by process */
    struct boundary *boundaries;
    size_t count, passed;
};

static int compare_boundaries(const void *left, const void *right)
{
    const struct boundary *a = left, *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

static void pass_boundaries(struct sweep *sweep, uint64_t time)
{
    for (; sweep->passed < sweep->count && sweep->boundaries[sweep->passed].time <= time;
         sweep->passed++) {
        const struct boundary *boundary = &sweep->boundaries[sweep->passed];
        const uint64_t *sums = sweep->below[boundary->marked->process];
        for (size_t i = 0; i < PROGRESS_WIDTH; i++)
            boundary->marked->phase.progress[i] += boundary->is_end ? sums[i] : 0 - sums[i];
    }
}

static void take_op(const struct traced_op *traced, void *context)
{
    struct sweep *sweep = context;
    const struct op *op = &traced->op;
    pass_boundaries(sweep, op->end);
    if (op_is_nested(op) || is_format_api(op->api))
        return;
    for (size_t above = traced->process; (above = sweep->parents[above]) != NOT_RECORDED;) {
        sweep->below[above][PROGRESS_CALLS] += !(op->flags & OP_IS_INLINE);
        sweep->below[above][PROGRESS_TIME] += op->end - op->start;
        if (is_transfer(op))
            sweep->below[above][PROGRESS_BYTES + op->kind] += op->length;
    }
}

/* An operation belongs to the phases in which it ended. */
static void add_workers(struct io_job *job, struct marked *first)
{
    size_t count = job->capture->process_count, *parents = find_parents(job->capture);
    bool *has_children = xcalloc(count, sizeof *has_children);
    struct sweep sweep = {parents, .below = xcalloc(count, sizeof *sweep.below)};
    for (size_t i = 0; i < count; i++)
        if (parents[i] != NOT_RECORDED)
            has_children[parents[i]] = true;
    for (struct marked *marked = first; marked; marked = marked->next)
        for (int is_end = 0; has_children[marked->process] && is_end < 2; is_end++)
            *APPEND(sweep.boundaries, sweep.count) = (struct boundary){
                marked->phase.start + (is_end ? marked->phase.duration : 0), marked, is_end};
    if (sweep.count > 0) {
        qsort(sweep.boundaries, sweep.count, sizeof *sweep.boundaries, compare_boundaries);
        capture_each_op(job, take_op, &sweep);
        pass_boundaries(&sweep, UINT64_MAX);
        if (job->traced_count < job->op_count)
            messages_add(&job->gaps,
                         "phases lack those calls of their workers that are not traced");
    }
    free(sweep.boundaries);
    free(sweep.below);
    free(has_children);
    free(parents);
}

void each_phase(struct io_job *job, enum phase_reach reach,
                void (*take)(const struct phase *phase, void *context), void *context)
{
    struct marking marking = {.last_link = &marking.first};
    for (size_t i = 0; job->capture && i < job->capture->stream_count; i++) {
        marking.stream = &job->capture->streams[i];
        read_stream(job, &marking);
    }
    if (marking.first && reach == PHASES_WITH_WORKERS)
        add_workers(job, marking.first);
    for (const struct marked *marked = marking.first; marked; marked = marked->next)
        take(&marked->phase, context);
    pool_free(&marking.pool);
}
