#include "storage/read/journal_reader.h"

bool journal_reader_advance(struct journal_reader *reader)
{
    const struct stream *stream = reader->stream->stream;
    const struct chunk *first = reader->end ?: stream->chunks,
                       *end = stream->chunks + stream->chunk_count;
    while (first < end && first->header.kind != CHUNK_IO_TRACE)
        first++;
    const struct chunk *next = first;
    while (next < end && next->header.lane == first->header.lane)
        next++;
    *reader = (struct journal_reader){reader->stream, first, next, false};
    return first < end;
}

static size_t decode(struct io_job *job, const struct chunk *chunk, struct decoding *decoding,
                     struct op ops[TRACE_CHUNK_OPS])
{
    if (chunk->header.kind != CHUNK_IO_TRACE ||
        !capture_load(job->capture, chunk, &decoding->content))
        return 0;
    struct cursor content = cursor_over(decoding->content.data, decoding->content.size);
    size_t count = trace_decode(content, &decoding->workspace, ops);
    if (count == 0)
        capture_note_malformed(job->capture, chunk);
    else if (trace_has_unknown_columns(content))
        messages_add(&job->gaps, "the trace has more columns: " NEEDS_LATER_WEFT);
    return count;
}

/* The first that ends after this moment, or NULL. */
static const struct range *span_from(const struct moments *spans, uint64_t moment)
{
    size_t low = 0, high = spans->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (spans->items[middle].end > moment)
            high = middle;
        else
            low = middle + 1;
    }
    return low < spans->count ? &spans->items[low] : NULL;
}

static struct range extent_of(const struct captured_stream *stream, const struct op ops[],
                              size_t count)
{
    struct range extent = {UINT64_MAX, 0};
    for (size_t i = 0; i < count; i++) {
        uint64_t moment = job_moment(stream, &ops[i]);
        extent = (struct range){min_u64(extent.start, moment), max_u64(extent.end, moment + 1)};
    }
    return extent;
}

/* A thread writes its operations down as they end, so its chunks are in order of time. */
static void skip_until(struct journal_reader *reader, uint64_t moment, struct io_job *job,
                       struct decoding *decoding, struct op ops[TRACE_CHUNK_OPS])
{
    for (const struct chunk *high = reader->end; moment > 0 && high - reader->next > 1;) {
        const struct chunk *middle = reader->next + (high - reader->next - 1) / 2;
        size_t count = decode(job, middle, decoding, ops);
        if (count > 0 && extent_of(reader->stream, ops, count).end <= moment)
            reader->next = middle + 1;
        else
            high = middle + 1 < high ? middle + 1 : middle;
    }
}

static size_t keep_chosen(struct io_job *job, struct captured_stream *stream, struct op ops[],
                          size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const struct module *module = capture_module(stream, ops[i].api);
        uint64_t moment = job_moment(stream, &ops[i]);
        const struct range *span = span_from(&stream->chosen, moment);
        if (span && span->start <= moment && module && io_job_selects_module(job, module) &&
            !capture_file(job, stream, ops[i].file)->is_left_out)
            ops[kept++] = ops[i];
    }
    return kept;
}

size_t journal_reader_read(struct journal_reader *reader, struct io_job *job,
                           struct decoding *decoding, struct op ops[TRACE_CHUNK_OPS])
{
    const struct moments *chosen = &reader->stream->chosen;
    if (job->is_narrowed && chosen->count == 0)
        return 0;
    if (job->is_narrowed && !reader->has_begun)
        skip_until(reader, chosen->items[0].start, job, decoding, ops);
    reader->has_begun = true;
    size_t count = 0;
    while (count == 0 && reader->next < reader->end) {
        count = decode(job, reader->next++, decoding, ops);
        if (!job->is_narrowed || count == 0)
            continue;
        if (!span_from(chosen, extent_of(reader->stream, ops, count).start))
            reader->next = reader->end;
        count = keep_chosen(job, reader->stream, ops, count);
    }
    return count;
}
