/* Reads the trace of one journal a chunk at a time, and only what the job's selection chooses. */
#pragma once

#include "storage/read/captured.h"
#include "storage/record/trace.h"

struct journal_reader {
    struct captured_stream *stream;
    const struct chunk *next, *end;
    bool has_begun;
};

/* Memory that any number of readers may share. Zeroed is ready; its owner frees `content`. */
struct decoding {
    struct bytes content;
    struct trace_workspace workspace;
};

/* Moves on to the stream's next journal. Start with only `stream` set. */
bool journal_reader_advance(struct journal_reader *reader);
/* Gives the number of operations, which is 0 only at the end. */
size_t journal_reader_read(struct journal_reader *reader, struct io_job *job,
                           struct decoding *decoding, struct op ops[TRACE_CHUNK_OPS]);
