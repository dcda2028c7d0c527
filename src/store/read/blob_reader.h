#pragma once

#include "store/format/blob.h"
#include "store/read/recording.h"

/* One block of a blob. It has no padding, so blocks can be compared as bytes. */
struct block {
    uint32_t form, size;
    union {
        struct hash hash;
        uint8_t bytes[BLOCK_INLINE_SIZE];
    };
};

/* A blob's reference, being read. */
struct blob {
    struct cursor reference;
    uint64_t size; /* still to come */
};

/* False at the end; `size` is then 0 unless the reference is malformed. */
bool blob_next(struct blob *blob, struct block *block);
bool blob_is_well_formed(struct blob blob);

struct blob_reader *blob_reader_open(struct recording *recording);
void blob_reader_close(struct blob_reader *reader);

/* The block's bytes, valid until the next read; NULL if the recording has lost them. */
const uint8_t *block_read(struct blob_reader *reader, const struct block *block,
                          struct error *error);
bool blob_read(struct blob_reader *reader, struct blob blob, uint8_t *out, struct error *error);

/* Whether the recording lists the block, which says nothing of its bytes. */
bool block_is_listed(const struct blob_reader *reader, const struct block *block);
/* Reads every stored block and returns how many do not have the hash they are stored under. */
uint64_t blob_reader_count_misnamed(struct blob_reader *reader);
