#include "storage/transform/excerpt.h"

#include "base/app/alloc.h"
#include "base/text/text.h"
#include "storage/read/journal_reader.h"
#include "storage/record/books.h"
#include "store/format/note_keys.h"
#include "store/read/rows.h"

#include <stdlib.h>

enum {
    STAGED_SIZE = 1 << 20,
};

struct excerpting {
    struct io_job *job;
    struct chunk_file *out;
    struct captured_stream *stream;
    struct chunk_header next;
    size_t width;           /* of the current lane's rows */
    uint32_t *chunk_counts; /* by lane */
    size_t lane_count;
    struct idmap used_files; /* of the stream, by number */
    struct decoding decoding;
    struct op ops[TRACE_CHUNK_OPS];
};

void chunk_file_write_ops(struct chunk_file *out, struct chunk_header header, const struct op ops[],
                          size_t count)
{
    struct trace_workspace *workspace = xrealloc(NULL, 1, sizeof *workspace);
    uint8_t *content = xrealloc(NULL, (count + 8) * TRACE_COLUMNS, sizeof(uint64_t));
    header.packing = PACKING_NOISE;
    chunk_file_write(out, header, content, trace_encode(ops, count, workspace, content));
    free(content);
    free(workspace);
}

static uint32_t add_lane(struct excerpting *work)
{
    (void)APPEND(work->chunk_counts, work->lane_count);
    return (uint32_t)work->lane_count - 1;
}

static void enter_lane(struct excerpting *work, uint32_t lane, uint16_t kind, size_t width)
{
    work->next.lane = lane;
    work->next.kind = kind;
    work->width = width;
}

static struct chunk_header next_header(struct excerpting *work)
{
    work->next.sequence = work->chunk_counts[work->next.lane]++;
    return work->next;
}

static void write_rows(struct excerpting *work)
{
    if (work->out->staged.size > 0)
        chunk_file_write_rows(work->out, next_header(work), work->width);
}

static bool keep_row(const uint64_t fields[], struct cursor tail, void *context)
{
    struct excerpting *work = context;
    chunk_file_stage_row(work->out, fields, work->width, tail.at, tail.left);
    if (work->out->staged.size >= STAGED_SIZE)
        write_rows(work);
    return true;
}

static bool is_used(const struct excerpting *work, uint64_t number)
{
    return idmap_get(&work->used_files, number);
}

/* A name that rank 0's stream held is spelt out, since that stream may be left out. */
static bool keep_name(const uint64_t fields[], struct cursor tail, void *context)
{
    struct excerpting *work = context;
    uint64_t kind = fields[NAME_KIND], own[NAME_WIDTH];
    if (kind == NAMES_API || kind == NAMES_FUNCTION)
        return keep_row(fields, tail, work);
    if (kind == NAMES_VOLUME || !is_used(work, fields[NAME_NUMBER]) ||
        (kind == NAMES_RENAME && !is_used(work, fields[RENAME_TARGET])))
        return true;
    if (kind != NAMES_FILE)
        return keep_row(fields, tail, work);
    const struct job_file *file = capture_file(work->job, work->stream, fields[NAME_NUMBER]);
    memcpy(own, fields, sizeof own);
    own[NAME_BLOCK_SIZE] = file->block_size;
    own[NAME_IN_ROOT] = own[NAME_VOLUME] = 0;
    return keep_row(own, cursor_over(file->name ?: "", strlen(file->name ?: "")), work);
}

static bool keep_object(const uint64_t fields[], struct cursor tail, void *context)
{
    struct excerpting *work = context;
    if (!is_used(work, fields[OBJECT_FILE]))
        return true;
    const struct job_file *file = capture_file(work->job, work->stream, fields[OBJECT_FILE]);
    uint64_t own[OBJECT_WIDTH];
    memcpy(own, fields, sizeof own);
    own[OBJECT_FOLDER] = 0;
    return keep_row(own, file->name ? cursor_over(file->name, strlen(file->name)) : tail, work);
}

static bool keep_layout(const uint64_t fields[], struct cursor tail, void *work)
{
    return !is_used(work, fields[0]) || keep_row(fields, tail, work);
}

static void copy_rows(struct excerpting *work, uint32_t lane, uint16_t kind, size_t width,
                      row_reader *keep)
{
    enter_lane(work, lane, kind, width);
    stream_each_row(work->job->capture->recording, work->stream->stream, kind, keep, work);
    write_rows(work);
}

/* The kernel's counts are of all that a process did, and would not agree with what is left. */
static void write_notes(struct excerpting *work, const struct stream *stream)
{
    static const char *const dropped[] = {NOTE_USAGE,  NOTE_KERNEL,      NOTE_METERS,
                                          NOTE_FAULTS, NOTE_MAIN_THREAD, NOTE_STARTED};
    work->next.stream = stream->id;
    enter_lane(work, add_lane(work), CHUNK_NOTES, 0);
    for (const struct note *note = stream->notes; note < stream->notes + stream->note_count;
         note++) {
        size_t i = 0;
        while (i < COUNT_OF(dropped) && strcmp(note->key, dropped[i]) != 0)
            i++;
        if (i == COUNT_OF(dropped))
            chunk_file_stage_note(work->out, note->key, note->text);
    }
    chunk_file_stage_note(work->out, NOTE_EXCERPT,
                          (const char *)work->job->selection->options.data);
    write_rows(work);
}

static void write_trace(struct excerpting *work)
{
    for (struct journal_reader reader = {.stream = work->stream};
         journal_reader_advance(&reader);) {
        enter_lane(work, add_lane(work), CHUNK_IO_TRACE, 0);
        for (size_t count;
             (count = journal_reader_read(&reader, work->job, &work->decoding, work->ops));) {
            for (struct op *op = work->ops; op < work->ops + count; op++) {
                if (has_two_names(op) && op->length &&
                    capture_file(work->job, work->stream, op->length)->is_left_out)
                    op->length = 0;
                op->stack = 0;
                require_memory(
                    idmap_put(&work->used_files, op->file, work) &&
                    (!has_two_names(op) || idmap_put(&work->used_files, op->length, work)));
            }
            chunk_file_write_ops(work->out, next_header(work), work->ops, count);
        }
    }
}

static void end_stream(struct excerpting *work, const struct stream *stream)
{
    chunk_file_end_stream(work->out, stream->id, &stream->ending, work->chunk_counts,
                          work->lane_count);
    idmap_free(&work->used_files);
    free(work->chunk_counts);
    work->chunk_counts = NULL;
    work->lane_count = 0;
}

/* Names have an earlier lane than the trace, though only that shows which of them are used. */
static void write_stream(struct excerpting *work)
{
    write_notes(work, work->stream->stream);
    uint32_t names_lane = add_lane(work);
    write_trace(work);
    copy_rows(work, names_lane, CHUNK_IO_NAMES, NAME_WIDTH, keep_name);
    copy_rows(work, add_lane(work), CHUNK_IO_OBJECTS, OBJECT_WIDTH, keep_object);
    copy_rows(work, add_lane(work), CHUNK_IO_LAYOUTS, 1, keep_layout);
    if (selection_has_rank(work->job->selection, work->stream->rank))
        copy_rows(work, add_lane(work), CHUNK_IO_MARKS, WHOLE_MARK_WIDTH, keep_row);
    end_stream(work, work->stream->stream);
}

bool excerpt_write(struct io_job *job, struct chunk_file *out, struct error *error)
{
    const struct capture *capture = job->capture;
    const struct recording *recording = capture->recording;
    if (job->traced_count < job->op_count)
        return fail(error, "%s: a part of a recording is cut from its trace, and that lacks %s",
                    job->source, count_text(job->op_count - job->traced_count, "call").text);
    struct excerpting *work = xcalloc(1, sizeof *work);
    work->job = job;
    work->out = out;
    for (const struct stream *stream = recording->streams;
         stream < recording->streams + recording->stream_count; stream++) {
        if (stream->job == capture->number && stream->is_job) {
            write_notes(work, stream);
            end_stream(work, stream);
        }
    }
    for (size_t i = 0; i < capture->stream_count; i++) {
        work->stream = &capture->streams[i];
        write_stream(work);
    }
    bytes_free(&work->decoding.content);
    free(work);
    return true;
}
