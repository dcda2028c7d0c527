/* The DFS API. dfs_connect and the dfs_sys functions work through these, and so need no wrappers.
 */
#include "probe/daos/calls.h"
#include "probe/daos/dfs_names.h"
#include "probe/daos/objects.h"
#include "probe/storage/writer.h"

LIBRARY_MARKER(dfs_mount);

static struct daos_work work_of(enum op_kind kind, unsigned variant)
{
    return (struct daos_work){.op = {.api = API_DFS, .kind = kind, .variant = variant}};
}

/* These start with the mount and the handle. */
static struct daos_work work_on(const word *a, enum op_kind kind, unsigned variant)
{
    struct daos_work work = work_of(kind, variant);
    work.file = dfs_file_of(a[0], a[1]);
    return work;
}

static int use(const struct daos_call *call, enum op_kind kind, unsigned variant, word event)
{
    struct daos_work work = work_on(call->arguments, kind, variant);
    return daos_record(call, &work, event);
}

static int iterate(const struct daos_call *call)
{
    struct daos_work work = work_on(call->arguments, OP_LIST, NO_COUNTER);
    work.calls_back = true;
    return daos_record(call, &work, 0);
}

static void measure_read(struct daos_work *work)
{
    work->op.length = *(const uint64_t *)work->outputs[0];
}

/* `size_read` is 0 for a write. */
static int transfer(const struct daos_call *call, enum op_kind kind, unsigned variant, word buffers,
                    uint64_t offset, word size_read, word event)
{
    struct daos_work work = work_on(call->arguments, kind, variant);
    work.op.offset = offset;
    work.op.length = buffer_list_size((const struct buffer_list *)buffers);
    work.finish = size_read ? measure_read : NULL;
    work.outputs[0] = size_read;
    return daos_record(call, &work, event);
}

static uint64_t start_of(word extents)
{
    return extent_list_start((const struct extent_list *)extents);
}

static int mount(const struct daos_call *call, word container, word made)
{
    int result = daos_invoke(call);
    if (result == 0)
        dfs_mounted(*(const word *)made, container);
    return result;
}

static int unmount(const struct daos_call *call, word mount)
{
    dfs_unmounted(mount);
    return daos_invoke(call);
}

/* `name` is 0 for a copy of another handle. */
static int open_handle(const struct daos_call *call, unsigned variant, word folder, word name,
                       word made)
{
    const struct dfs_place place = {call->arguments[0], folder, (const char *)name};
    struct daos_work work = work_of(OP_OPEN, variant);
    int result;
    bool is_logged = daos_time(call, &work, &result);
    struct io_file *file = result == 0
                               ? dfs_opened(place.mount, *(const word *)made, name ? &place : NULL)
                               : dfs_file_at(&place, NULL);
    if (is_logged)
        io_log(file, &work.op);
    return result;
}

static int release(const struct daos_call *call, word handle)
{
    struct daos_work work = work_of(OP_CLOSE, NO_COUNTER);
    work.file = dfs_file_of(0, handle);
    dfs_released(handle);
    return daos_record(call, &work, 0);
}

/* These start with the mount, the folder and the name. */
static struct dfs_place place_in(const word *a)
{
    return (struct dfs_place){a[0], a[1], (const char *)a[2]};
}

static int use_path(const struct daos_call *call, struct dfs_place place, enum op_kind kind,
                    unsigned variant)
{
    struct daos_work work = work_of(kind, variant);
    int result;
    latest_array = NULL;
    if (daos_time(call, &work, &result))
        io_log(dfs_file_at(&place, result == 0 ? latest_array : NULL), &work.op);
    return result;
}

/* It tells the object's id, if it is given somewhere to put it. */
static int remove_path(const struct daos_call *call)
{
    enum {
        ID_ARGUMENT = 4
    };
    struct daos_call asking = *call;
    struct object_id own_id = {0};
    asking.arguments[ID_ARGUMENT] = call->arguments[ID_ARGUMENT] ?: (word)&own_id;
    struct dfs_place place = place_in(call->arguments);
    struct daos_work work = work_of(OP_REMOVE, DFS_REMOVES);
    int result;
    bool is_logged = daos_time(&asking, &work, &result);
    const struct object_id *id = (const struct object_id *)asking.arguments[ID_ARGUMENT];
    struct io_file *file = dfs_file_at(
        &place, result == 0 && id->low | id->high ? dfs_file_with_id(place.mount, *id) : NULL);
    if (result == 0)
        dfs_put_at(&place, NULL);
    if (is_logged)
        io_log(file, &work.op);
    return result;
}

/* An object's record keeps the path that it had first. */
static int move_path(const struct daos_call *call, const word names[4], bool exchanges)
{
    word mount = call->arguments[0];
    struct dfs_place from = {mount, names[0], (const char *)names[1]},
                     to = {mount, names[2], (const char *)names[3]};
    struct daos_work work = work_of(OP_RENAME_FROM, NO_COUNTER);
    int result;
    if (!daos_time(call, &work, &result)) /* dfs_move works through dfs_move_internal */
        return result;
    struct io_file *file = dfs_file_at(&from, NULL);
    if (result == 0) {
        dfs_put_at(&from, exchanges ? dfs_file_at(&to, NULL) : NULL);
        dfs_put_at(&to, file->object && file->object->facts[OBJECT_HIGH] ? file : NULL);
    }
    io_log(file, &work.op);
    return result;
}

// clang-format off
WRAP_DAOS(dfs_mount,            mount(call, a[1], a[3]))
WRAP_DAOS(dfs_mount_snap,       mount(call, a[1], a[5]))
WRAP_DAOS(dfs_global2local,     mount(call, a[1], a[3 + LARGE_ARGUMENT_WORDS]))
WRAP_DAOS(dfs_umount,           unmount(call, a[0]))

WRAP_DAOS(dfs_open,             open_handle(call, DFS_OPENS, a[1], a[2], a[8]))
WRAP_DAOS(dfs_open_stat,        open_handle(call, DFS_OPENS, a[1], a[2], a[8]))
WRAP_DAOS(dfs_lookup,           open_handle(call, DFS_LOOKUPS, 0, a[1], a[3]))
WRAP_DAOS(dfs_lookup_rel,       open_handle(call, DFS_LOOKUPS, a[1], a[2], a[4]))
WRAP_DAOS(dfs_lookupx,          open_handle(call, DFS_LOOKUPS, a[1], a[2], a[4]))
WRAP_DAOS(dfs_dup,              open_handle(call, DFS_DUPS, a[1], 0, a[3]))
WRAP_DAOS(dfs_obj_global2local, open_handle(call, DFS_GLOBAL_OPENS, 0, 0, a[2 + LARGE_ARGUMENT_WORDS]))
WRAP_DAOS(dfs_release,          release(call, a[0]))

WRAP_DAOS(dfs_read,             transfer(call, OP_READ, DFS_READS, a[2], a[3], a[4], a[5]))
WRAP_DAOS(dfs_readx,            transfer(call, OP_READ, DFS_READXS, a[3], start_of(a[2]), a[4], a[5]))
WRAP_DAOS(dfs_write,            transfer(call, OP_WRITE, DFS_WRITES, a[2], a[3], 0, a[4]))
WRAP_DAOS(dfs_writex,           transfer(call, OP_WRITE, DFS_WRITEXS, a[3], start_of(a[2]), 0, a[4]))

WRAP_DAOS(dfs_get_size,         use(call, OP_STAT, DFS_GET_SIZES, 0))
WRAP_DAOS(dfs_punch,            use(call, OP_TRUNCATE, DFS_PUNCHES, 0))
WRAP_DAOS(dfs_ostat,            use(call, OP_STAT, DFS_STATS, 0))
WRAP_DAOS(dfs_ostatx,           use(call, OP_STAT, DFS_STATS, a[3]))
WRAP_DAOS(dfs_osetattr,         use(call, OP_STAT, DFS_STATS, 0))
WRAP_DAOS(dfs_readdir,          use(call, OP_LIST, NO_COUNTER, 0))
WRAP_DAOS(dfs_readdirplus,      use(call, OP_LIST, NO_COUNTER, 0))
WRAP_DAOS(dfs_readdir_with_filter, use(call, OP_LIST, NO_COUNTER, 0))
WRAP_DAOS(dfs_iterate,          iterate(call))
WRAP_DAOS(dfs_getxattr,         use(call, OP_OTHER, NO_COUNTER, 0))
WRAP_DAOS(dfs_setxattr,         use(call, OP_OTHER, NO_COUNTER, 0))
WRAP_DAOS(dfs_listxattr,        use(call, OP_OTHER, NO_COUNTER, 0))
WRAP_DAOS(dfs_removexattr,      use(call, OP_OTHER, NO_COUNTER, 0))

WRAP_DAOS(dfs_stat,             use_path(call, place_in(a), OP_STAT, DFS_STATS))
WRAP_DAOS(dfs_access,           use_path(call, place_in(a), OP_OTHER, NO_COUNTER))
WRAP_DAOS(dfs_chmod,            use_path(call, place_in(a), OP_OTHER, NO_COUNTER))
WRAP_DAOS(dfs_chown,            use_path(call, place_in(a), OP_OTHER, NO_COUNTER))
WRAP_DAOS(dfs_mkdir,            use_path(call, place_in(a), OP_MKDIR, NO_COUNTER))
WRAP_DAOS(dfs_sync,             use_path(call, (struct dfs_place){.mount = a[0]}, OP_FSYNC, NO_COUNTER))
WRAP_DAOS(dfs_remove,           remove_path(call))
WRAP_DAOS(dfs_move,             move_path(call, a + 1, false))
WRAP_DAOS(dfs_move_internal,    move_path(call, a + 2, false))
WRAP_DAOS(dfs_exchange,         move_path(call, a + 1, true))
// clang-format on
