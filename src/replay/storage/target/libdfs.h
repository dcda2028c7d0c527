/* DAOS's file system library, found at run time, from version 2.4 on. Each dfs_ function gives 0 or
 * an errno. */
#pragma once

#include "base/error.h"

#include <dirent.h>
#include <stdint.h>
#include <sys/stat.h>

struct dfs;
struct dfs_object;

struct daos_buffers {
    uint32_t count, filled_count;
    struct daos_buffer {
        const void *data;
        size_t capacity, size;
    } * items;
};

struct daos_anchor {
    uint16_t type;
    uint64_t rest[15];
};

struct daos_pool_info {
    uint8_t head[40];
    uint64_t wanted;
    uint64_t total[2], free[2]; /* by kind of medium */
    uint8_t rest[512];
};

enum {
    DAOS_ANCHOR_AT_END = 3,
    DAOS_POOL_SPACE = 1,
};

// clang-format off
extern struct libdfs {
    int (*init)(void);
    int (*fini)(void);
    int (*connect)(const char *pool, const char *system, const char *container, int flags, void *attributes, struct dfs **dfs);
    int (*disconnect)(struct dfs *dfs);
    int (*pool_get)(struct dfs *dfs, uint64_t *pool);
    int (*pool_put)(struct dfs *dfs, uint64_t pool);
    int (*pool_query)(uint64_t pool, void *ranks, struct daos_pool_info *info, void *properties, void *event);
    int (*lookup)(struct dfs *dfs, const char *path, int flags, struct dfs_object **found, mode_t *mode, struct stat *status);
    int (*lookup_rel)(struct dfs *dfs, struct dfs_object *folder, const char *name, int flags, struct dfs_object **found, mode_t *mode, struct stat *status);
    int (*open)(struct dfs *dfs, struct dfs_object *folder, const char *name, mode_t mode, int flags, uint32_t class, uint64_t chunk_size, const char *link_text, struct dfs_object **made);
    int (*release)(struct dfs_object *object);
    int (*read)(struct dfs *dfs, struct dfs_object *file, struct daos_buffers *buffers, uint64_t offset, uint64_t *size, void *event);
    int (*write)(struct dfs *dfs, struct dfs_object *file, struct daos_buffers *buffers, uint64_t offset, void *event);
    int (*punch)(struct dfs *dfs, struct dfs_object *file, uint64_t offset, uint64_t length);
    int (*sync)(struct dfs *dfs);
    int (*stat)(struct dfs *dfs, struct dfs_object *folder, const char *name, struct stat *status);
    int (*ostat)(struct dfs *dfs, struct dfs_object *object, struct stat *status);
    int (*readdir)(struct dfs *dfs, struct dfs_object *folder, struct daos_anchor *anchor, uint32_t *count, struct dirent entries[]);
    int (*mkdir)(struct dfs *dfs, struct dfs_object *folder, const char *name, mode_t mode, uint32_t class);
    int (*remove)(struct dfs *dfs, struct dfs_object *folder, const char *name, bool with_content, void *id);
    int (*move)(struct dfs *dfs, struct dfs_object *folder, const char *name, struct dfs_object *new_folder, const char *new_name, void *id);
} libdfs;
// clang-format on

bool libdfs_load(struct error *error);
