/* What the parts of the stand-in's libdfs share. It calls libdaos, and itself, through the loader.
 */
#pragma once

#include "stand_in.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>

/* What a folder holds under each name. */
struct entry {
    uint64_t mode, chunk_size;
    oid_t id;
    uint64_t unused[7];
};
_Static_assert(sizeof(struct entry) == 88, "as in DAOS");

struct dfs_handle {
    dfs_t *dfs;
    struct entry entry;
    handle_t object;
    int flags;
    oid_t folder; /* with `name`, where dfs_open found it */
    char name[NAME_MAX + 1];
};

struct dfs {
    handle_t pool, container;
    dfs_handle_t root;
    _Atomic uint32_t made_count, borrowed_count;
};
