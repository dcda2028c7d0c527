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

static struct marked *add_phase(struct marking *marking, const uint64_t fields[],
                                struct cursor name)
{
    const struct captured_stream *stream = marking->stream;
    struct marked *marked = *marking->last_link = pool_take(&marking->pool, sizeof *marked);
    marking->last_link = &marked->next;
    marked->phase = (struct phase){pool_copy(&marking->pool, name.at, name.left),
                                   stream->rank,
                                   stream->process,
                                   stream_number(stream->stream, NOTE_PID),
                                   fields[MARK_THREAD],
                                   .start = fields[MARK_TIME] + (uint64_t)stream->shift};
    memcpy(marked->phase.own, fields + MARK_PROGRESS, sizeof marked->phase.own);
    return marked;
}

static bool take_mark(const uint64_t fields[], struct cursor name, void *context)
{
    struct marking *marking = context;
    uint64_t time = fields[MARK_TIME] + (uint64_t)marking->stream->shift;
    if (fields[MARK_END] && name.left > 0) {
        struct phase *phase = &add_phase(marking, fields, name)->phase;
        phase->depth = fields[MARK_DEPTH];
        phase->duration = range_size((struct range){fields[MARK_TIME], fields[MARK_END]});
        return phase->has_ended = true;
    }
    struct marked *current = idmap_remove(&marking->innermost, fields[MARK_THREAD]);
    if (name.left > 0) {
        struct marked *marked = add_phase(marking, fields, name);
        marked->phase.depth = current ? current->phase.depth + 1 : 0;
        marked->outer = current;
        current = marked;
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

/* A phase's start or end, at which it takes the running sums of its process. */
struct boundary {
    uint64_t time;
    struct marked *marked;
    bool is_end;
};

struct sweep {
    const size_t *parents;
    bool counts_own, counts_workers;
    struct running {
        uint64_t own[PROGRESS_WIDTH], below[PROGRESS_WIDTH];
    } * sums; /* by process */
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
        struct phase *phase = &boundary->marked->phase;
        const struct running *sums = &sweep->sums[phase->process];
        uint64_t sign = boundary->is_end ? 1 : UINT64_MAX;
        for (size_t i = 0; i < PROGRESS_WIDTH; i++) {
            phase->own[i] += sign * sums->own[i];
            phase->progress[i] += sign * (sums->own[i] + sums->below[i]);
        }
    }
}

static void add_op(uint64_t progress[PROGRESS_WIDTH], const struct op *op)
{
    progress[PROGRESS_CALLS] += !(op->flags & OP_IS_INLINE);
    progress[PROGRESS_TIME] += op_time(op);
    if (is_transfer(op))
        progress[PROGRESS_BYTES + op->kind] += op->length;
}

static void take_op(const struct traced_op *traced, void *context)
{
    struct sweep *sweep = context;
    const struct op *op = &traced->op;
    pass_boundaries(sweep, moment_of(op->start, op->end));
    if (op_is_nested(op) || is_format_api(op->api))
        return;
    if (sweep->counts_own)
        add_op(sweep->sums[traced->process].own, op);
    for (size_t above = traced->process;
         sweep->counts_workers && (above = sweep->parents[above]) != NOT_RECORDED;)
        add_op(sweep->sums[above].below, op);
}

/* Marks state the progress of all their process's calls, so anything else takes the trace. */
static void measure(struct io_job *job, struct marked *first, enum phase_reach reach)
{
    size_t count = job->capture->process_count, *parents = find_parents(job->capture);
    bool *has_children = xcalloc(count, sizeof *has_children);
    struct sweep sweep = {parents,
                          selects_by(job->selection, BY_ANYTHING) || job->capture->has_only_trace,
                          reach == PHASES_WITH_WORKERS, .sums = xcalloc(count, sizeof *sweep.sums)};
    for (size_t i = 0; sweep.counts_workers && i < count; i++)
        if (parents[i] != NOT_RECORDED)
            has_children[parents[i]] = true;
    for (struct marked *marked = first; marked; marked = marked->next) {
        struct phase *phase = &marked->phase;
        for (size_t i = 0; sweep.counts_own && i < PROGRESS_WIDTH; i++)
            phase->own[i] = phase->progress[i] = 0;
        for (int is_end = 0; (sweep.counts_own || has_children[phase->process]) && is_end < 2;
             is_end++)
            *APPEND(sweep.boundaries, sweep.count) =
                (struct boundary){phase->start + (is_end ? phase->duration : 0), marked, is_end};
    }
    if (sweep.count > 0) {
        qsort(sweep.boundaries, sweep.count, sizeof *sweep.boundaries, compare_boundaries);
        capture_each_op(job, take_op, &sweep);
        pass_boundaries(&sweep, UINT64_MAX);
        if (job->traced_count < job->op_count)
            messages_add(&job->gaps, "phases lack those calls%s that are not traced",
                         sweep.counts_own ? "" : " of their workers");
    }
    free(sweep.boundaries);
    free(sweep.sums);
    free(has_children);
    free(parents);
}

static void drop_unchosen(const struct selection *selection, struct marked **link)
{
    struct range time = selection_time(selection);
    while (*link) {
        const struct phase *phase = &(*link)->phase;
        if (selection_has_phase(selection, phase->name) &&
            !range_is_empty(range_overlap(range_at(phase->start, phase->duration ?: 1), time)))
            link = &(*link)->next;
        else
            *link = (*link)->next;
    }
}

void each_phase(struct io_job *job, enum phase_reach reach,
                void (*take)(const struct phase *phase, void *context), void *context)
{
    struct marking marking = {.last_link = &marking.first};
    for (size_t i = 0; job->capture && i < job->capture->stream_count; i++) {
        marking.stream = &job->capture->streams[i];
        if (reach == PHASES_OF_ALL_RANKS ||
            selection_has_rank(job->selection, marking.stream->rank))
            read_stream(job, &marking);
    }
    if (selects_by(job->selection, BY_MOMENTS))
        drop_unchosen(job->selection, &marking.first);
    if (marking.first && reach >= PHASES_ALONE)
        measure(job, marking.first, reach);
    for (const struct marked *marked = marking.first; marked; marked = marked->next)
        take(&marked->phase, context);
    pool_free(&marking.pool);
}
