/* Which object a DFS handle or path stands for, and what each object's path is. */
#pragma once

#include "probe/daos/identity.h"

/* A name within a folder of a mounted file system. */
struct dfs_place {
    word mount, folder; /* the folder is 0 for the root */
    const char *name;   /* NULL for the folder itself */
};

void dfs_mounted(word mount, word container_handle);
void dfs_unmounted(word mount);

/* `mount` may be 0 if the handle has been seen before. */
struct io_file *dfs_file_of(word mount, word handle);
/* For a handle that has just been made, at `place` unless that is NULL. */
struct io_file *dfs_opened(word mount, word handle, const struct dfs_place *place);
void dfs_released(word handle);

/* The object that is at `place`: `known`, or else the one that was seen there last. Failing that,
 * the path has a record of its own. */
struct io_file *dfs_file_at(const struct dfs_place *place, struct io_file *known);
struct io_file *dfs_file_with_id(word mount, struct object_id id);
/* Notes that `file` is there now; NULL for nothing. */
void dfs_put_at(const struct dfs_place *place, struct io_file *file);
