/* A target in a container of DAOS's: daos://POOL/CONTAINER. */
#include "base/app/alloc.h"
#include "replay/storage/target/libdfs.h"
#include "replay/storage/target/target.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

enum {
    KEPT_FLAGS = O_ACCMODE | O_CREAT | O_EXCL | O_TRUNC,
    ENTRIES_AT_ONCE = 64,
};

struct dfs_mount {
    struct dfs *dfs;
    struct root_name root;
};

struct dfs_file {
    struct dfs_object *object;
    struct daos_anchor anchor;
    uint32_t entries_left; /* of those that were fetched together */
};

/* DFS finds a name only within an open folder, so a thread keeps its latest one. */
struct dfs_folder {
    struct dfs_object *object;
    char *path;
};

static bool open_place(struct target *target, struct error *error)
{
    char *copy = xstrdup(target->place + strlen(DAOS_SCHEME)), *rest = copy;
    const char *pool = strsep(&rest, "/"), *container = strsep(&rest, "/");
    struct dfs *dfs = NULL;
    bool ok = (*pool && container && *container && !(rest && *rest)) ||
              fail(error, "--storage takes " DAOS_SCHEME "POOL/CONTAINER, not %s", target->place);
    ok = ok && libdfs_load(error) &&
         (!(errno = libdfs.init() ?: libdfs.connect(pool, NULL, container, O_RDWR, NULL, &dfs)) ||
          fail_errno(error, "cannot connect to %s", target->place));
    free(copy);
    if (ok)
        (target->mount = xcalloc(1, sizeof *target->mount))->dfs = dfs;
    return ok;
}

static void close_place(struct target *target)
{
    libdfs.disconnect(target->mount->dfs);
    libdfs.fini();
    free(target->mount);
}

static struct room room_of(struct target *target)
{
    struct daos_pool_info info = {.wanted = DAOS_POOL_SPACE};
    uint64_t pool;
    if (libdfs.pool_get(target->mount->dfs, &pool) == 0) {
        libdfs.pool_query(pool, NULL, &info, NULL, NULL);
        libdfs.pool_put(target->mount->dfs, pool);
    }
    return (struct room){info.total[0] ? info.free[0] + info.free[1] : UINT64_MAX, UINT64_MAX};
}

static int make_root(struct target *target, const char *name)
{
    return libdfs.mkdir(target->mount->dfs, NULL, name, 0700, 0);
}

static int enter_root(struct target *target, const char *name)
{
    snprintf(target->mount->root.text, sizeof target->mount->root.text, "%s", name);
    return libdfs.stat(target->mount->dfs, NULL, name, &(struct stat){0});
}

static void leave_root(struct target *target)
{
    target->mount->root = (struct root_name){""};
}

static int remove_tree(struct dfs *dfs, struct dfs_object *folder, const char *name);

static int empty_folder(struct dfs *dfs, struct dfs_object *above, const char *name)
{
    struct dfs_file folder = {0};
    int failure =
        libdfs.lookup_rel(dfs, above, name, O_RDWR | O_NOFOLLOW, &folder.object, NULL, NULL);
    if (failure)
        return failure;
    struct dirent *entries = xcalloc(ENTRIES_AT_ONCE, sizeof *entries);
    while (!failure && folder.anchor.type != DAOS_ANCHOR_AT_END) {
        uint32_t count = ENTRIES_AT_ONCE;
        failure = libdfs.readdir(dfs, folder.object, &folder.anchor, &count, entries);
        for (uint32_t i = 0; !failure && i < count; i++)
            failure = remove_tree(dfs, folder.object, entries[i].d_name);
    }
    free(entries);
    libdfs.release(folder.object);
    return failure;
}

/* When DAOS 2.6 is told to remove a folder with its content, the content only loses its names, and
 * keeps its space. Another host may be at it too. */
static int remove_tree(struct dfs *dfs, struct dfs_object *folder, const char *name)
{
    int failure = libdfs.remove(dfs, folder, name, false, NULL);
    if (failure == ENOTEMPTY)
        failure = empty_folder(dfs, folder, name) ?: libdfs.remove(dfs, folder, name, false, NULL);
    return failure == ENOENT ? 0 : failure;
}

static int remove_root(struct target *target, const char *name)
{
    return remove_tree(target->mount->dfs, NULL, name);
}

static void forget_folder(struct performer *performer)
{
    struct dfs_folder *folder = performer->dfs_folder;
    if (!folder)
        return;
    libdfs.release(folder->object);
    free(folder->path);
    free(folder);
    performer->dfs_folder = NULL;
}

/* A name within a folder, which is NULL for the container's top. */
struct entry {
    struct dfs_object *folder;
    const char *name;
};

static int find_entry(struct performer *performer, uint32_t path_number, struct entry *entry)
{
    const struct dfs_mount *mount = performer->target->mount;
    const char *path = plan_path(performer->plan, path_number), *name = basename(path);
    size_t length = (size_t)(name - path);
    const struct dfs_folder *known = performer->dfs_folder;
    *entry = (struct entry){NULL, mount->root.text};
    if (strcmp(path, ".") == 0)
        return 0;
    if (!known || strncmp(known->path, path, length) != 0 || known->path[length]) {
        char *whole = xformat("/%s/%.*s", mount->root.text, (int)length, path);
        int failure = libdfs.lookup(mount->dfs, whole, O_RDWR, &entry->folder, NULL, NULL);
        free(whole);
        if (failure)
            return failure;
        forget_folder(performer);
        performer->dfs_folder = xcalloc(1, sizeof *known);
        *performer->dfs_folder = (struct dfs_folder){entry->folder, xstrndup(path, length)};
    }
    *entry = (struct entry){performer->dfs_folder->object, name};
    return 0;
}

static int open_entry(struct dfs *dfs, struct entry entry, int flags, struct dfs_object **object)
{
    return flags & (O_CREAT | O_TRUNC)
               ? libdfs.open(dfs, entry.folder, entry.name, S_IFREG | 0600, flags & KEPT_FLAGS, 0,
                             0, NULL, object)
               : libdfs.lookup_rel(dfs, entry.folder, entry.name, (flags & O_ACCMODE) | O_NOFOLLOW,
                                   object, NULL, NULL);
}

static int list_further(struct dfs *dfs, struct dfs_file *file)
{
    struct dirent entries[ENTRIES_AT_ONCE];
    file->entries_left -= file->entries_left > 0;
    if (file->entries_left > 0 || file->anchor.type == DAOS_ANCHOR_AT_END)
        return 0;
    file->entries_left = ENTRIES_AT_ONCE;
    return libdfs.readdir(dfs, file->object, &file->anchor, &file->entries_left, entries);
}

/* For the calls that go by a name in POSIX, and need an object here. */
static int use_briefly(struct dfs *dfs, struct entry entry, const struct io_step *step)
{
    struct dfs_file file = {0};
    int flags = step->kind == OP_OPEN ? (int)step->offset : O_RDWR;
    int failure = step->kind == OP_LINK
                      ? libdfs.open(dfs, entry.folder, entry.name, S_IFLNK | 0700,
                                    O_RDWR | O_CREAT | O_EXCL, 0, 0, LINK_TEXT, &file.object)
                      : open_entry(dfs, entry, flags, &file.object);
    if (failure)
        return failure;
    if (step->kind == OP_TRUNCATE)
        failure = libdfs.punch(dfs, file.object, step->length, UINT64_MAX);
    while (step->kind == OP_LIST && !failure && file.anchor.type != DAOS_ANCHOR_AT_END)
        failure = list_further(dfs, &file);
    libdfs.release(file.object);
    return failure;
}

/* dfs_move of DAOS 2.6 would leave a link in its old folder. */
static int move_link(struct dfs *dfs, struct entry from, struct entry to)
{
    return libdfs.remove(dfs, from.folder, from.name, false, NULL) ?: remove_tree(dfs, to.folder, to.name) ?: use_briefly(dfs, to, &(struct io_step){.kind = OP_LINK});
}

static int move(struct performer *performer, struct entry from, const struct io_step *step)
{
    struct dfs *dfs = performer->target->mount->dfs;
    struct dfs_folder *held = performer->dfs_folder;
    struct entry to;
    performer->dfs_folder = NULL;
    int failure = find_entry(performer, step->other_path, &to);
    if (!failure)
        failure = step->traits & IS_SYMBOLIC
                      ? move_link(dfs, from, to)
                      : libdfs.move(dfs, from.folder, from.name, to.folder, to.name, NULL);
    forget_folder(performer);
    performer->dfs_folder = held;
    return failure;
}

static int open_slot(struct dfs *dfs, struct entry entry, int flags, struct open_file *slot)
{
    struct dfs_object *object;
    int failure = open_entry(dfs, entry, flags, &object);
    if (failure)
        return failure;
    *slot = (struct open_file){true, .dfs_file = xcalloc(1, sizeof *slot->dfs_file)};
    slot->dfs_file->object = object;
    return 0;
}

/* A thread's own renames and removals leave the folder that holds their name where it is. */
static int perform_on_name(struct performer *performer, const struct io_step *step)
{
    struct dfs *dfs = performer->target->mount->dfs;
    struct entry entry;
    int failure = find_entry(performer, step->path, &entry);
    if (failure)
        return failure;
    switch (step->kind) {
    case OP_MKDIR:
        return libdfs.mkdir(dfs, entry.folder, entry.name, 0700, 0);
    case OP_REMOVE:
        return libdfs.remove(dfs, entry.folder, entry.name, false, NULL);
    case OP_RENAME_FROM:
        return move(performer, entry, step);
    case OP_STAT:
    case OP_INQUIRE:
    case OP_CHANGE:
        return libdfs.stat(dfs, entry.folder, entry.name, &(struct stat){0});
    default:
        return step->slot ? open_slot(dfs, entry, (int)step->offset, &performer->slots[step->slot])
                          : use_briefly(dfs, entry, step);
    }
}

static int64_t transfer(struct performer *performer, const struct io_step *step,
                        struct dfs_object *file)
{
    struct dfs *dfs = performer->target->mount->dfs;
    bool reads = step->kind == OP_READ;
    uint64_t size = step->length ?: reads && step->traits & ASKS_FOR_MORE ? ASKING_MARGIN : 0;
    struct daos_buffer buffer = {reads ? performer->read_buffer : performer->source, size, size};
    struct daos_buffers buffers = {1, 0, &buffer};
    int failure = reads ? libdfs.read(dfs, file, &buffers, step->offset, &size, NULL)
                        : libdfs.write(dfs, file, &buffers, step->offset, NULL);
    return failure ? -failure : (int64_t)size;
}

/* DFS goes by the name that the file was opened with, which it may have lost. */
static int describe(struct dfs *dfs, struct dfs_object *object)
{
    int failure = libdfs.ostat(dfs, object, &(struct stat){0});
    return failure == ENOENT ? 0 : failure;
}

static int close_slot(struct open_file *slot)
{
    int failure = libdfs.release(slot->dfs_file->object);
    free(slot->dfs_file);
    *slot = (struct open_file){0};
    return failure;
}

static int64_t perform(struct performer *performer, const struct io_step *step)
{
    struct dfs *dfs = performer->target->mount->dfs;
    struct open_file *slot = &performer->slots[step->slot];
    if (step->kind == STEP_WAIT) /* another thread may have moved or removed it */
        forget_folder(performer);
    if (step->kind == STEP_WAIT || step->kind == STEP_SIGNAL)
        return 0;
    if (!step->slot || step->kind == OP_OPEN)
        return -perform_on_name(performer, step);
    if (!slot->is_open)
        return -EBADF;
    switch (step->kind) {
    case OP_READ:
    case OP_WRITE:
        return transfer(performer, step, slot->dfs_file->object);
    case OP_CLOSE:
        return -close_slot(slot);
    case OP_TRUNCATE:
        return -libdfs.punch(dfs, slot->dfs_file->object, step->length, UINT64_MAX);
    case OP_LIST:
        return -list_further(dfs, slot->dfs_file);
    default:
        return is_sync(step->kind) ? -libdfs.sync(dfs) : -describe(dfs, slot->dfs_file->object);
    }
}

/* Its connections do not survive a fork. */
const struct target_type dfs_target = {
    .can_fork = false,
    .open = open_place,
    .close = close_place,
    .room = room_of,
    .make_root = make_root,
    .enter_root = enter_root,
    .leave_root = leave_root,
    .remove_root = remove_root,
    .perform = perform,
    .dismiss = forget_folder,
};
