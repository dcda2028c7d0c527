#include "fabric/trace/trace_file.h"

#include "base/app/alloc.h"
#include "base/os/clock.h"
#include "base/text/secrets.h"
#include "base/text/text.h"
#include "store/format/hash.h"
#include "store/format/note_keys.h"

#include <stdlib.h>

static bool write_chunk(void *context, uint16_t kind, const uint8_t *content, size_t plain_size,
                        size_t size, struct error *error)
{
    struct trace_file *trace = context;
    trace->next.kind = kind;
    trace->next.plain_size = (uint32_t)plain_size;
    chunk_file_write(&trace->file, trace->next, content, size);
    trace->next.sequence++;
    return !ferror(trace->file.stream) || fail_errno(error, "cannot write the trace");
}

static void stage_role(struct trace_file *trace, FILE *stream, uint64_t id)
{
    *trace = (struct trace_file){
        {.stream = stream}, {.kind = CHUNK_NOTES, .stream = id}, {write_chunk, trace}};
    chunk_file_stage_note(&trace->file, NOTE_ROLE, ROLE_TRACE);
}

static void write_notes(struct trace_file *trace)
{
    chunk_file_write_rows(&trace->file, trace->next, 0);
    trace->next.lane = 1;
}

void trace_file_begin(struct trace_file *trace, FILE *stream, char *const command[])
{
    stage_role(trace, stream, random_id());
    chunk_file_stage_note(&trace->file, NOTE_WEFT, WEFT_VERSION);
    /* Streams are read in the order of their dates, and so imports in the order of their files. */
    chunk_file_stage_note(&trace->file, NOTE_DATE, id_text(moment_now().date).text);
    struct masker masker = {0};
    for (; command && *command; command++) {
        size_t size = masked_size(strlen(*command));
        char *masked = xcalloc(1, size);
        mask_argument(&masker, *command, masked, size);
        chunk_file_stage_note(&trace->file, NOTE_ARGUMENT, masked);
        free(masked);
    }
    write_notes(trace);
}

void trace_file_begin_timeless(struct trace_file *trace, FILE *stream, uint64_t id)
{
    stage_role(trace, stream, id);
    write_notes(trace);
}

void trace_file_end(struct trace_file *trace)
{
    chunk_file_end_stream(&trace->file, trace->next.stream, NULL,
                          (const uint32_t[]){1, trace->next.sequence}, 2);
    chunk_file_free(&trace->file);
}
