#pragma once

#include "store/format/blob.h"
#include "store/write/spool.h"

struct blob_writer {
    struct spool *spool;
    struct lane *lane;
    struct hash *known; /* the blocks stored so far, as far as they fit */
    size_t known_count, known_capacity;
};

/* Call before adding the lanes that will refer to blobs. */
bool blob_writer_begin(struct blob_writer *writer, struct spool *spool, struct error *error);

/* Stores the blocks of `data` that are new, and writes its reference, which takes at most
 * blob_reference_bound(size) bytes. Another thread may be changing the data meanwhile. */
bool blob_write(struct blob_writer *writer, const void *data, size_t size, uint8_t *reference,
                size_t *reference_size, struct error *error);

/* Every block will be stored anew. */
void blob_writer_forget(struct blob_writer *writer);
