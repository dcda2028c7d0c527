/* The part of DAOS's client interface that the stand-in has, declared from its measured layouts. A
 * program that is built on this runs on real DAOS too. */
#pragma once

#include <dirent.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

typedef uint64_t handle_t;
typedef unsigned char uuid_bytes[16];
typedef struct dfs dfs_t;
typedef struct dfs_handle dfs_handle_t;

typedef struct {
    uint64_t low, high;
} oid_t;

typedef struct {
    void *data;
    size_t capacity, size;
} iov_t;

typedef struct {
    uint32_t count, filled_count;
    iov_t *items;
} sgl_t;

typedef struct {
    uint64_t start, count;
} range_t;

/* DFS reads only the first two fields. */
typedef struct {
    uint64_t count;
    range_t *items;
    uint64_t cells_missing, cells_read;
} ranges_t;

typedef struct {
    iov_t key;
    uint32_t type;
    uint64_t size, flags;
    uint32_t range_count;
    range_t *ranges;
} iod_t;

typedef struct {
    uint64_t size;
    uint32_t type;
} key_size_t;

typedef struct {
    uint64_t opaque[15];
} anchor_t;

typedef struct {
    int error;
    uint64_t opaque[21];
} event_t;

typedef int callback_t(void *context, event_t *event, int result);

enum {
    DER_NO_HDL = 1002,
    DER_INVAL = 1003,
    DER_EXIST = 1004,
    DER_NONEXIST = 1005,
    DER_BUSY = 1012,
    DER_IO = 2001,
    DER_REC2BIG = 2013,

    TYPE_OBJECT = 0,
    TYPE_KV = 8,
    TYPE_ARRAY = 11,
    TYPE_BYTE_ARRAY = 13,

    IOD_SINGLE = 1,
    NO_TX = 0,
    CONNECT_RW = 2,
    OPEN_RW = 4,
    WAIT = -1,
};

#pragma GCC visibility push(default)
// clang-format off
void d_srand(long seed);

int daos_eq_create(handle_t *queue);
int daos_eq_destroy(handle_t queue, int flags);
int daos_eq_poll(handle_t queue, int while_running, int64_t timeout, unsigned room, event_t **events);
int daos_event_init(event_t *event, handle_t queue, event_t *parent);
int daos_event_fini(event_t *event);
int daos_event_test(event_t *event, int64_t timeout, bool *is_done);
int daos_event_register_comp_cb(event_t *event, callback_t *callback, void *context);

int daos_pool_connect2(const char *label, const char *system, unsigned flags, handle_t *pool, void *info, event_t *event);
int daos_pool_disconnect(handle_t pool, event_t *event);
int daos_pool_query(handle_t pool, void *ranks, void *info, void *properties, event_t *event);
int daos_pool_local2global(handle_t pool, iov_t *shared);
int daos_cont_create_with_label(handle_t pool, const char *label, void *properties, uuid_bytes uuid, event_t *event);
int daos_cont_destroy2(handle_t pool, const char *label, int force, event_t *event);
int daos_cont_open2(handle_t pool, const char *label, unsigned flags, handle_t *container, void *info, event_t *event);
int daos_cont_close(handle_t container, event_t *event);
int daos_cont_query(handle_t container, void *info, void *properties, event_t *event);
int dc_cont_hdl2uuid(handle_t container, uuid_bytes handle_uuid, uuid_bytes uuid);
handle_t dc_cont_hdl2pool_hdl(handle_t container);

int daos_tx_open(handle_t container, handle_t *tx, uint64_t flags, event_t *event);
int daos_tx_commit(handle_t tx, event_t *event);
int daos_tx_close(handle_t tx, event_t *event);
int daos_pipeline_run(handle_t container, handle_t object, void *pipeline, handle_t tx, uint64_t flags, iov_t *key, uint32_t *iod_count, iod_t *iods, anchor_t *anchor, uint32_t *count, key_size_t *sizes, sgl_t *keys, sgl_t *values, uint64_t *value_sizes, sgl_t *sums, void *statistics, event_t *event);

int daos_obj_generate_oid2(handle_t container, oid_t *id, int type, uint32_t class, uint16_t hints, uint32_t more);
int daos_obj_open(handle_t container, oid_t id, unsigned mode, handle_t *object, event_t *event);
int daos_obj_close(handle_t object, event_t *event);
int daos_obj_fetch(handle_t object, handle_t tx, uint64_t flags, iov_t *key, unsigned count, iod_t *iods, sgl_t *lists, void *maps, event_t *event);
int daos_obj_update(handle_t object, handle_t tx, uint64_t flags, iov_t *key, unsigned count, iod_t *iods, sgl_t *lists, event_t *event);
int daos_obj_punch(handle_t object, handle_t tx, uint64_t flags, event_t *event);
int daos_obj_punch_dkeys(handle_t object, handle_t tx, uint64_t flags, unsigned count, iov_t *keys, event_t *event);

int daos_kv_open(handle_t container, oid_t id, unsigned mode, handle_t *store, event_t *event);
int daos_kv_close(handle_t store, event_t *event);
int daos_kv_put(handle_t store, handle_t tx, uint64_t flags, const char *key, uint64_t size, const void *value, event_t *event);
int daos_kv_get(handle_t store, handle_t tx, uint64_t flags, const char *key, uint64_t *size, void *value, event_t *event);
int daos_kv_remove(handle_t store, handle_t tx, uint64_t flags, const char *key, event_t *event);
int daos_kv_list(handle_t store, handle_t tx, uint32_t *count, key_size_t *sizes, sgl_t *list, anchor_t *anchor, event_t *event);

int daos_array_create(handle_t container, oid_t id, handle_t tx, uint64_t cell_size, uint64_t chunk_size, handle_t *array, event_t *event);
int daos_array_open_with_attr(handle_t container, oid_t id, handle_t tx, unsigned mode, uint64_t cell_size, uint64_t chunk_size, handle_t *array, event_t *event);
int daos_array_local2global(handle_t array, iov_t *shared);
int daos_array_global2local(handle_t container, iov_t shared, unsigned mode, handle_t *array);
int daos_array_close(handle_t array, event_t *event);
int daos_array_read(handle_t array, handle_t tx, ranges_t *ranges, sgl_t *list, event_t *event);
int daos_array_write(handle_t array, handle_t tx, ranges_t *ranges, sgl_t *list, event_t *event);
int daos_array_get_size(handle_t array, handle_t tx, uint64_t *size, event_t *event);
int daos_array_set_size(handle_t array, handle_t tx, uint64_t size, event_t *event);
int daos_array_stat(handle_t array, handle_t tx, uint64_t size_and_epoch[2], event_t *event);
int daos_array_destroy(handle_t array, handle_t tx, event_t *event);

int dfs_init(void);
int dfs_sync(dfs_t *dfs);
int dfs_fini(void);
int dfs_cont_create_with_label(handle_t pool, const char *label, void *attributes, uuid_bytes uuid, handle_t *container, dfs_t **dfs);
int dfs_mount(handle_t pool, handle_t container, int flags, dfs_t **dfs);
int dfs_umount(dfs_t *dfs);
int dfs_connect(const char *pool, const char *system, const char *label, int flags, void *attributes, dfs_t **dfs);
int dfs_disconnect(dfs_t *dfs);
int dfs_local2global_all(dfs_t *dfs, iov_t *shared);
int dfs_global2local_all(int flags, iov_t shared, dfs_t **dfs);
int dfs_pool_get(dfs_t *dfs, handle_t *pool);
int dfs_pool_put(dfs_t *dfs, handle_t pool);
int dfs_cont_get(dfs_t *dfs, handle_t *container);
int dfs_cont_put(dfs_t *dfs, handle_t container);

int dfs_open(dfs_t *dfs, dfs_handle_t *folder, const char *name, mode_t mode, int flags, uint32_t class, uint64_t chunk_size, const char *target, dfs_handle_t **made);
int dfs_open_stat(dfs_t *dfs, dfs_handle_t *folder, const char *name, mode_t mode, int flags, uint32_t class, uint64_t chunk_size, const char *target, dfs_handle_t **made, struct stat *status);
int dfs_lookup(dfs_t *dfs, const char *path, int flags, dfs_handle_t **made, mode_t *mode, struct stat *status);
int dfs_lookup_rel(dfs_t *dfs, dfs_handle_t *folder, const char *name, int flags, dfs_handle_t **made, mode_t *mode, struct stat *status);
int dfs_lookupx(dfs_t *dfs, dfs_handle_t *folder, const char *name, int flags, dfs_handle_t **made, mode_t *mode, struct stat *status, int count, char **names, void **values, uint64_t *sizes);
int dfs_dup(dfs_t *dfs, dfs_handle_t *file, int flags, dfs_handle_t **made);
int dfs_obj_local2global(dfs_t *dfs, dfs_handle_t *file, iov_t *shared);
int dfs_obj_global2local(dfs_t *dfs, int flags, iov_t shared, dfs_handle_t **made);
int dfs_release(dfs_handle_t *file);
int dfs_obj2id(dfs_handle_t *file, oid_t *id);
int dfs_mkdir(dfs_t *dfs, dfs_handle_t *folder, const char *name, mode_t mode, uint32_t class);
int dfs_remove(dfs_t *dfs, dfs_handle_t *folder, const char *name, bool force, oid_t *id);
int dfs_move(dfs_t *dfs, dfs_handle_t *folder, const char *name, dfs_handle_t *new_folder, const char *new_name, oid_t *replaced);
int dfs_move_internal(dfs_t *dfs, unsigned flags, dfs_handle_t *folder, const char *name, dfs_handle_t *new_folder, const char *new_name, oid_t *moved, oid_t *replaced);
int dfs_readdir(dfs_t *dfs, dfs_handle_t *folder, anchor_t *anchor, uint32_t *count, struct dirent *entries);
int dfs_readdir_with_filter(dfs_t *dfs, dfs_handle_t *folder, void *pipeline, anchor_t *anchor, uint32_t *count, void *entries, oid_t *ids, uint64_t *chunk_sizes, uint64_t *scanned);
int dfs_stat(dfs_t *dfs, dfs_handle_t *folder, const char *name, struct stat *status);
int dfs_ostat(dfs_t *dfs, dfs_handle_t *file, struct stat *status);

int dfs_read(dfs_t *dfs, dfs_handle_t *file, sgl_t *list, uint64_t offset, uint64_t *size, event_t *event);
int dfs_readx(dfs_t *dfs, dfs_handle_t *file, ranges_t *ranges, sgl_t *list, uint64_t *size, event_t *event);
int dfs_write(dfs_t *dfs, dfs_handle_t *file, sgl_t *list, uint64_t offset, event_t *event);
int dfs_writex(dfs_t *dfs, dfs_handle_t *file, ranges_t *ranges, sgl_t *list, event_t *event);
int dfs_get_size(dfs_t *dfs, dfs_handle_t *file, uint64_t *size);
int dfs_punch(dfs_t *dfs, dfs_handle_t *file, uint64_t offset, uint64_t length);

int dfs_sys_connect(const char *pool, const char *system, const char *label, int flags, int own_flags, void *attributes, dfs_t **sys);
int dfs_sys_disconnect(dfs_t *sys);
int dfs_sys_mkdir(dfs_t *sys, const char *path, mode_t mode, uint32_t class);
int dfs_sys_open(dfs_t *sys, const char *path, mode_t mode, int flags, uint32_t class, uint64_t chunk_size, const char *target, dfs_handle_t **made);
int dfs_sys_read(dfs_t *sys, dfs_handle_t *file, void *data, uint64_t offset, uint64_t *size, event_t *event);
int dfs_sys_write(dfs_t *sys, dfs_handle_t *file, const void *data, uint64_t offset, const uint64_t *size, event_t *event);
int dfs_sys_close(dfs_handle_t *file);
// clang-format on
#pragma GCC visibility pop

/* A list of one buffer, which lasts to the end of the block. */
#define SGL(data, size) (&(sgl_t){1, 0, &(iov_t){(void *)(data), size, size}})
