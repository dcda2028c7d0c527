/* A blob is bulk data, cut into blocks that are stored once each, under their hash. A row's tail
 * stands for a blob with a reference: a few bytes for each block. */
#pragma once

#include "base/cursor.h"
#include "store/format/hash.h"

enum {
    BLOCK_WIDTH = 3, /* of a stored one: its hash, and whether its words are differences */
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

/* Stores a block unless it is known. It may correct the hash, should the data have changed. */
typedef bool block_keeper(void *context, const uint8_t *data, size_t size, struct hash *hash);

/* Writes the reference to `data`, and returns its end; NULL if `keep`, which is optional, fails. */
uint8_t *blob_refer(const uint8_t *data, size_t size, uint8_t *out, block_keeper *keep,
                    void *context);

/* 64 bits of the hash that such a block would have; 0 only if it holds nothing but zeros. */
uint64_t block_digest(const uint8_t *data, size_t size);
/* Those of a blob's first blocks, which are whole, from its reference. */
void blob_digests(struct cursor reference, size_t count, uint64_t *digests);

/* Completes a row whose tail is a copy of a block, and gives its hash. */
struct hash block_seal(uint64_t *fields, size_t size);
/* Turns a stored block of differences back. */
void block_add_up(uint8_t *bytes, size_t size);
