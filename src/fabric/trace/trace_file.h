/* A stream that holds only cycle traces, written from start to end by one of weft's own programs.
 */
#pragma once

#include "fabric/trace/writer.h"
#include "store/read/chunk_file.h"

struct trace_file {
    struct chunk_file file;
    struct chunk_header next;
    struct trace_sink sink;
};

/* `command` is what produces the trace, or NULL for an import. */
void trace_file_begin(struct trace_file *trace, FILE *stream, char *const command[]);
/* With nothing in it that would differ from one time to the next. */
void trace_file_begin_timeless(struct trace_file *trace, FILE *stream, uint64_t id);
/* Leaves the stream open. */
void trace_file_end(struct trace_file *trace);
