/* The rows of a stream's tables. */
#pragma once

#include "store/format/table.h"
#include "store/read/recording.h"

/* It gets TABLE_MAX_WIDTH fields, and returns false for a row that is malformed. */
typedef bool row_reader(const uint64_t fields[], struct cursor tail, void *context);

/* Of the chunks of one kind, in order. What cannot be read is added to the recording's damage. */
void stream_each_row(struct recording *recording, const struct stream *stream, uint16_t kind,
                     row_reader *take, void *context);
