/* Writes a recording from start to end, for weft's own programs. The stream's owner checks it for
 * errors. Zeroed but for `stream` is ready. */
#pragma once

#include "store/read/recording.h"

#include <stdio.h>

struct chunk_file {
    FILE *stream;
    void *workspace;
    struct bytes staged, packed;
};

/* The header has the kind, lane, stream, sequence and plain size. */
void chunk_file_write(struct chunk_file *file, struct chunk_header header, const void *content,
                      size_t size);

/* Writes the rows that have been staged as one chunk. */
void chunk_file_stage_row(struct chunk_file *file, const uint64_t fields[], size_t width,
                          const void *tail, size_t tail_size);
void chunk_file_stage_note(struct chunk_file *file, const char *key, const char *text);
void chunk_file_write_rows(struct chunk_file *file, struct chunk_header header, size_t width);

/* Ends a stream whose lanes have these numbers of chunks. With no ending, it has gone well. */
void chunk_file_end_stream(struct chunk_file *file, uint64_t stream, const struct ending *ending,
                           const uint32_t chunk_counts[], size_t lane_count);

/* A chunk that cannot be read is added to the recording's damage. */
void chunk_file_copy(struct chunk_file *file, struct recording *recording,
                     const struct chunk *chunk);

void chunk_file_free(struct chunk_file *file);
