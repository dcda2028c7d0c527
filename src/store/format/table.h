/* The content of a chunk: rows of integer fields, each with a tail of bytes, stored by column.
 * Nothing here allocates. */
#pragma once

#include "base/cursor.h"

enum {
    TABLE_MAX_WIDTH = 32,
    TABLE_MAX_ROWS = 1 << 18,
};

/* A row as it waits in a spool: the fields, then the tail, padded to whole words. */
struct staged_row {
    uint64_t tail_size;
    uint64_t fields[];
};

static inline size_t staged_row_size(size_t width, size_t tail_size)
{
    return sizeof(struct staged_row) + width * 8 + ((tail_size + 7) & ~(size_t)7);
}

static inline size_t table_encoded_bound(size_t staged_size)
{
    return staged_size / 8 * VARINT_MAX_SIZE + (TABLE_MAX_WIDTH + 2) * 16;
}

/* Encodes staged rows, up to the first that does not fit in `size`. Returns the encoded size;
 * `*columns_size` is the part before the tails. */
size_t table_encode(const void *staged, size_t size, size_t width, uint8_t *out,
                    size_t *columns_size);

struct column_reader {
    struct cursor deltas;
    uint64_t value;
    bool is_constant;
};

struct table_reader {
    uint64_t rows_left;
    size_t width;
    struct column_reader columns[TABLE_MAX_WIDTH + 1]; /* the last holds the tails' sizes */
    struct cursor tails;
    bool failed;
};

bool table_open(struct table_reader *table, struct cursor content);

/* Reads the next row's fields and the size of its tail. Fields that the table lacks are 0, and
 * those past `count` are skipped. False at the end, or with `failed` set. */
bool table_next_fields(struct table_reader *table, uint64_t *fields, size_t count,
                       uint64_t *tail_size);
/* The same, with the tail itself. */
bool table_next(struct table_reader *table, uint64_t *fields, size_t count, struct cursor *tail);
