/* Merges the traces of all journals by time. */
#include "base/app/alloc.h"
#include "base/range.h"
#include "storage/read/capture.h"
#include "storage/read/journal_reader.h"
#include "store/format/note_keys.h"
#include "store/read/stream.h"

#include <stdlib.h>

/* A journal's place in its trace. It has no operations in memory until its stream has begun. */
struct source {
    uint64_t time;
    struct journal_reader reader;
    struct op *ops;
    size_t position, count;
    uint64_t pid;
};

struct merge {
    struct io_job *job;
    struct source *sources; /* a heap, with the earliest first */
    size_t source_count;
    struct decoding decoding;
    struct op decoded[TRACE_CHUNK_OPS];
};

static void sift_down(struct merge *merge, size_t at)
{
    struct source *heap = merge->sources;
    for (size_t child; (child = 2 * at + 1) < merge->source_count; at = child) {
        child += child + 1 < merge->source_count && heap[child + 1].time < heap[child].time;
        if (heap[at].time <= heap[child].time)
            return;
        struct source later = heap[at];
        heap[at] = heap[child];
        heap[child] = later;
    }
}

static void add_sources(struct merge *merge, struct captured_stream *stream)
{
    for (struct journal_reader reader = {.stream = stream}; journal_reader_advance(&reader);)
        *APPEND(merge->sources, merge->source_count) =
            (struct source){job_time(stream, stream->stream->clock), reader,
                            .pid = stream_number(stream->stream, NOTE_PID)};
}

static bool refill(struct merge *merge, struct source *source)
{
    source->position = 0;
    source->count =
        journal_reader_read(&source->reader, merge->job, &merge->decoding, merge->decoded);
    if (source->count == 0)
        return false;
    source->ops = xrealloc(source->ops, source->count, sizeof *source->ops);
    memcpy(source->ops, merge->decoded, source->count * sizeof *source->ops);
    return true;
}

static void give_op(struct io_job *job, const struct source *source, const struct op *op,
                    op_taker *take, void *context)
{
    struct captured_stream *stream = source->reader.stream;
    const struct module *module = capture_module(stream, op->api);
    job->capture->unknown_ops += !module;
    if (!module)
        return;
    const struct stack *stack = op->stack ? capture_stack(job, stream, op->stack) : NULL;
    struct traced_op traced = {
        *op,
        module,
        capture_file(job, stream, op->file),
        stream->rank,
        source->pid,
        op->thread,
        op->parent ? capture_module(stream, op->parent - 1) : NULL,
        has_two_names(op) && op->length ? capture_file(job, stream, op->length) : NULL,
        capture_symbol(stream, op->function),
        stack ? stack->site : NULL,
        stream->process,
        stream,
        stack};
    traced.op.start = job_time(stream, op->start);
    traced.op.end = max_u64(job_time(stream, op->end), traced.op.start);
    take(&traced, context);
}

void capture_each_op(struct io_job *job, op_taker *take, void *context)
{
    struct merge *merge = xcalloc(1, sizeof *merge);
    merge->job = job;
    job->capture->unknown_ops = 0;
    for (size_t i = 0; i < job->capture->stream_count; i++)
        add_sources(merge, &job->capture->streams[i]);
    for (size_t i = merge->source_count; i-- > 0;)
        sift_down(merge, i);
    while (merge->source_count > 0) {
        struct source *source = merge->sources;
        struct captured_stream *stream = source->reader.stream;
        if (source->ops)
            give_op(job, source, &source->ops[source->position++], take, context);
        if ((source->ops && source->position < source->count) ||
            (!job->is_abandoned && refill(merge, source))) {
            source->time = job_moment(stream, &source->ops[source->position]);
        } else {
            free(source->ops);
            *source = merge->sources[--merge->source_count];
        }
        sift_down(merge, 0);
    }
    free(merge->sources);
    bytes_free(&merge->decoding.content);
    free(merge);
}
