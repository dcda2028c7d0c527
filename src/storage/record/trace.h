/* The content of a chunk of the trace. Each field is stored as its difference from what the
 * operation before predicts, split into planes of bytes, which compress well and fast. Nothing here
 * allocates. */
#pragma once

#include "base/cursor.h"
#include "storage/record/op.h"

enum {
    TRACE_CHUNK_OPS = 4096,
    TRACE_COLUMNS = 13,
    FORMAT_1_TRACE_COLUMNS = 10,
};

struct trace_workspace {
    uint64_t column[TRACE_CHUNK_OPS];
};

/* `out` needs room for TRACE_COLUMNS words for each operation, and a few more. `count` is not 0. */
size_t trace_encode(const struct op ops[], size_t count, struct trace_workspace *workspace,
                    uint8_t *out);

/* Returns how many operations there are, or 0 if the content is malformed. */
size_t trace_decode(struct cursor content, struct trace_workspace *workspace,
                    struct op ops[TRACE_CHUNK_OPS]);

/* Whether a later version has added columns, which decoding leaves out. */
bool trace_has_unknown_columns(struct cursor content);
