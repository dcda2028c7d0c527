/* A rank's chunks wait in a file on its node, its stage, so that a job of any size needs no file
 * for each process. They leave it in one of three ways:
 *
 * - The ranks gather all their stages in F.weft.
 * - Without that, when the rank ends, rank 0's becomes F.weft, and each other is appended to its
 *   node's file in F.weft.d.
 * - What comes after that, or does not fit, goes to that file too; but on the node that made the
 *   gathered F.weft, to F.weft.
 *
 * So only one node ever appends to a file. All this is as safe as store/write/destination.h. */
#pragma once

#include "store/write/destination.h"

enum {
    STAGE_LIMIT = 32 << 20,
};

/* Names the stage and creates it, in a folder beside the rank's spool that the launch's ranks on
 * this node share. */
bool stage_create(struct destination *destination, const char *spool_path, struct error *error);
bool stage_append(const struct destination *destination, const void *chunk, size_t size,
                  struct error *error);
bool stage_publish(const struct destination *destination, struct error *error);
/* True for the last of the node's ranks. */
bool stage_remove_folder(const struct destination *destination);

/* Whether it still waits for its first chunk. */
bool stage_is_empty(const struct destination *destination);

struct stage_sizes {
    uint64_t staged;
    uint64_t written; /* to the node's file; 0 unless this rank may have overflowed into that */
};

struct stage_sizes stage_sizes(const struct destination *destination);

struct staged {
    const uint8_t *data;
    size_t size;
};

/* What the stage holds now, to be given back with munmap; or nothing. */
struct staged stage_map(const struct destination *destination);
/* Once its first `size` bytes have been gathered. `home` is the file that has them, if this node
 * may append to that; otherwise NULL. */
bool stage_retire(const struct destination *destination, size_t size, const char *home,
                  struct error *error);
