/* A blob is bulk data, cut into blocks that are stored once each, under their hash. A row's tail
 * stands for a blob with a reference: a few bytes for each block. */
#pragma once

#include "store/hash.h"

enum {
    BLOCK_SIZE = 64 << 10,
    BLOCK_INLINE_SIZE = 32, /* a block this small stands in the reference itself */
};

/* The first byte of a block's reference. The values are part of the file format. */
enum block_form {
    BLOCK_ZEROS = 0,
    BLOCK_INLINE = 1,
    BLOCK_HASHED = 2,
};

static inline size_t blob_reference_bound(size_t size)
{
    /* Only the last block can be inline. */
    return size / BLOCK_SIZE * (1 + sizeof(struct hash)) + 1 + BLOCK_INLINE_SIZE;
}
