#include "replay/storage/plan/opening.h"

#include "base/app/alloc.h"
#include "storage/record/open_flags.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    KEPT_FLAGS = O_ACCMODE | O_CREAT | O_EXCL | O_TRUNC | O_APPEND | O_DIRECT | O_SYNC | O_DSYNC |
                 O_DIRECTORY | O_PATH,
    ONE_TIME_FLAGS = O_CREAT | O_EXCL | O_TRUNC,
    INHERITED_FLAGS = O_APPEND | O_DIRECT | O_SYNC | O_DSYNC,
    GUESSED_FLAGS = O_RDWR | O_CREAT,
    MOST_IDLE = 256,        /* for each process */
    KEPT_OPEN = UINT32_MAX, /* as a handle */
};

struct idle_descriptors {
    struct {
        struct descriptor *descriptor;
        uint64_t key; /* which has changed if it is no longer idle */
    } ring[MOST_IDLE];
    size_t count;
};

uint64_t key_of_call(const struct call *call, uint32_t handle)
{
    return descriptor_key(call->thread->process, call->file->position, handle);
}

struct descriptor *descriptor_of_call(struct planner *planner)
{
    const struct call *call = planner->call;
    return descriptors_newest(&planner->descriptors, key_of_call(call, call->op.handle),
                              call->op.kind);
}

void add_file_step(struct planner *planner, struct io_step step, bool is_timed)
{
    step.traits |= is_timed ? 0 : IS_UNTIMED;
    step.file = NO_FILE;
    if (is_timed)
        add_timed_step(planner, step);
    else
        plan_add_step(planner->order.plan, planner->order.thread, step);
}

static void take_name_away(struct planner *planner, struct name *name)
{
    tree_await_users(&planner->tree, name->node);
    order_change(&planner->order, &name->resource);
    add_file_step(planner,
                  (struct io_step){.path = tree_path(&planner->tree, name), .kind = OP_REMOVE},
                  false);
    tree_unlink(&planner->tree, name);
}

/* A file that was opened in an unknown way, and never written, was there before. */
static void close_descriptor(struct planner *planner, struct descriptor *descriptor, bool is_timed)
{
    struct node *node = descriptor->node;
    if (descriptor->has_guessed_flags && node->origin && !node->content.bytes_written)
        tree_make_original(&planner->tree, node);
    if (descriptor->holds_locks)
        order_join(&planner->order, &node->locks);
    descriptors_remove(&planner->descriptors, descriptor);
    add_file_step(planner,
                  (struct io_step){.slot = descriptor->slot,
                                   .kind = OP_CLOSE,
                                   descriptor->has_stream ? IS_STDIO : 0},
                  is_timed);
    if (descriptor->is_on_stand_in && node->name)
        take_name_away(planner, node->name);
}

/* No call of the recording's will close it. */
static void note_idle(struct planner *planner, struct descriptor *descriptor)
{
    uintptr_t process = (uintptr_t)planner->call->thread->process;
    struct idle_descriptors *idle = idmap_get(&planner->idle, process);
    if (!idle)
        require_memory(
            idmap_put(&planner->idle, process, idle = pool_take(&planner->pool, sizeof *idle)));
    __auto_type oldest = &idle->ring[idle->count++ % MOST_IDLE];
    if (oldest->descriptor && oldest->descriptor != descriptor &&
        oldest->descriptor->key == oldest->key)
        close_descriptor(planner, oldest->descriptor, false);
    oldest->descriptor = descriptor;
    oldest->key = descriptor->key;
}

/* One that may have been there stays a possible original, which its reads would show. */
static struct node *find_or_create(struct planner *planner, struct name *name, int flags)
{
    struct tree *tree = &planner->tree;
    bool needs_file = flags & (O_CREAT | O_TRUNC) || (flags & O_ACCMODE) != O_RDONLY;
    if (flags & O_EXCL && flags & O_CREAT)
        tree_expect_none(tree, name);
    if (!(flags & O_CREAT) || (name->node && !name->node->is_in_doubt))
        return tree_expect(tree, name,
                           needs_file            ? NODE_FILE
                           : flags & O_DIRECTORY ? NODE_FOLDER
                                                 : NODE_UNDECIDED);
    bool may_be_original = name->node && !(flags & O_TRUNC);
    order_change(&planner->order, &name->resource);
    content_extend(&planner->contents, name->folder);
    struct node *node = tree_create(tree, name, NODE_FILE);
    node->origin = may_be_original ? name : NULL;
    return node;
}

/* With `--what-if keep-open`, the one that the process closed last, if it serves. */
static struct descriptor *reuse_kept(struct planner *planner, const struct node *node, int flags)
{
    const struct call *call = planner->call;
    struct descriptor *kept =
        descriptors_newest(&planner->descriptors,
                           descriptor_key(call->thread->process, node->number, KEPT_OPEN), OP_OPEN);
    if (kept &&
        ((kept->flags ^ flags) & ~ONE_TIME_FLAGS || flags & O_TRUNC || node->type == NODE_FOLDER)) {
        close_descriptor(planner, kept, false);
        return NULL;
    }
    if (kept)
        descriptors_rekey(&planner->descriptors, kept, key_of_call(call, call->op.handle));
    return kept;
}

static struct descriptor *open_name(struct planner *planner, struct name *name, int flags,
                                    bool is_timed)
{
    const struct call *call = planner->call;
    if (!name)
        return NULL;
    bool is_folder = name->node && name->node->type == NODE_FOLDER;
    if (is_folder && (flags == GUESSED_FLAGS || !name->folder))
        flags = O_RDONLY | O_DIRECTORY;
    struct node *node = find_or_create(planner, name, flags);
    struct descriptor *descriptor =
        is_timed && planner->planning->what_if.keeps_open ? reuse_kept(planner, node, flags) : NULL;
    if (descriptor)
        return descriptor;
    if (flags & O_TRUNC)
        content_truncate(&planner->contents, node, 0);
    descriptor =
        descriptors_add(&planner->descriptors, key_of_call(call, call->op.handle), node, flags);
    descriptor->has_stream = is_timed && call->is_stdio;
    add_file_step(planner,
                  (struct io_step){(uint32_t)flags, .slot = descriptor->slot,
                                   tree_path(&planner->tree, name), .kind = OP_OPEN,
                                   descriptor->has_stream ? IS_STDIO : 0},
                  is_timed);
    return descriptor;
}

static struct descriptor *open_file(struct planner *planner, int flags, bool is_timed)
{
    unsigned follows = flags & (O_PATH | O_EXCL) ? 0 : WALK_FOLLOWS;
    return open_name(planner, walk_to(planner, planner->call->file, WALK_SUCCEEDED | follows),
                     flags, is_timed);
}

/* What a child would inherit under that handle. */
struct heirloom {
    const struct node *node;
    int flags;
};

static uint64_t heirloom_key(const struct call *call, uint32_t handle)
{
    return descriptor_key(NULL, call->file->position, handle);
}

static void bequeath(struct planner *planner, const struct descriptor *descriptor, uint32_t handle)
{
    uint64_t key = heirloom_key(planner->call, handle);
    struct heirloom *heirloom = idmap_get(&planner->heirlooms, key);
    if (!heirloom)
        require_memory(idmap_put(&planner->heirlooms, key,
                                 heirloom = pool_take(&planner->pool, sizeof *heirloom)));
    *heirloom = (struct heirloom){descriptor->node, descriptor->flags & INHERITED_FLAGS};
}

/* DFS's opens have no flags in the trace, nor have stdio's in earlier recordings. O_TMPFILE becomes
 * a file that loses its name at once. */
bool plan_open(struct planner *planner)
{
    const struct call *call = planner->call;
    int given = open_flags_from_record(call->op.offset), flags = given & KEPT_FLAGS;
    bool is_nameless = (given & O_TMPFILE) == O_TMPFILE;
    if (is_nameless)
        flags = (flags & ~O_DIRECTORY) | O_CREAT | O_EXCL;
    flags &= flags & O_PATH ? O_PATH | O_DIRECTORY : flags & O_CREAT ? ~O_DIRECTORY : ~O_EXCL;
    flags &= planner->planning->what_if.drops_syncs ? ~(O_SYNC | O_DSYNC) : ~0;
    if (call->op.error)
        return plan_failure(planner, (struct io_step){(uint32_t)flags, .kind = OP_OPEN},
                            WALK_FOLLOWS);
    bool is_guessed = (call->is_stdio || call->is_dfs) && !call->op.offset && !call->op.length;
    struct descriptor *descriptor =
        descriptors_newest(&planner->descriptors, key_of_call(call, call->op.handle), OP_OPEN);
    if (descriptor && descriptor->is_unseen) /* or the next close would be taken for its own */
        close_descriptor(planner, descriptor, false);
    if (!(descriptor = open_file(planner, is_guessed ? (int)GUESSED_FLAGS : flags, true)))
        return false;
    descriptor->has_guessed_flags = is_guessed;
    bequeath(planner, descriptor, call->op.handle);
    if (is_nameless && descriptor->node->name && descriptor->node->type == NODE_FILE &&
        flags & O_EXCL)
        take_name_away(planner, descriptor->node->name);
    return true;
}

/* Others may count on what the close of a stream has written. */
static void keep_open(struct planner *planner, struct descriptor *descriptor)
{
    if (descriptor->has_stream) {
        order_change(&planner->order, &descriptor->resource);
        add_timed_step(planner,
                       (struct io_step){.slot = descriptor->slot, .kind = OP_FLUSH, IS_STDIO});
        descriptor->position = UNKNOWN_POSITION;
    }
    descriptors_rekey(
        &planner->descriptors, descriptor,
        descriptor_key(planner->call->thread->process, descriptor->node->number, KEPT_OPEN));
    note_idle(planner, descriptor);
}

bool plan_close(struct planner *planner)
{
    const struct call *call = planner->call;
    struct descriptor *descriptor =
        descriptors_oldest(&planner->descriptors, key_of_call(call, call->op.handle));
    if (descriptor && planner->planning->what_if.keeps_open && !descriptor->holds_locks &&
        descriptor->node->type == NODE_FILE && descriptor->node->name && !descriptor->is_unseen)
        keep_open(planner, descriptor);
    else if (descriptor)
        close_descriptor(planner, descriptor, true);
    return descriptor;
}

bool plan_dup(struct planner *planner, struct descriptor *descriptor, struct io_step step)
{
    const struct call *call = planner->call;
    if (!call->op.offset || call->op.offset == call->op.handle)
        return false;
    struct descriptor *copy =
        descriptors_add(&planner->descriptors, key_of_call(call, (uint32_t)call->op.offset),
                        descriptor->node, descriptor->flags);
    copy->shares_position = descriptor->shares_position = true;
    bequeath(planner, copy, (uint32_t)call->op.offset);
    step.offset = copy->slot;
    add_timed_step(planner, step);
    return true;
}

static struct descriptor *open_stand_in(struct planner *planner, const struct node *removed,
                                        int flags)
{
    char path[32];
    snprintf(path, sizeof path, "/weft-removed/%" PRIu32, removed->number);
    return open_name(planner, tree_walk(&planner->tree, path, WALK_SUCCEEDED), flags, false);
}

struct descriptor *reopen_if_lost(struct planner *planner, struct descriptor *descriptor)
{
    const struct descriptor old = *descriptor;
    if (!planner->tree.loses_removed_data || old.node->link_count > 0 ||
        old.node->type != NODE_FILE)
        return descriptor;
    close_descriptor(planner, descriptor, false);
    if (!(descriptor = open_stand_in(planner, old.node, GUESSED_FLAGS)))
        return NULL;
    descriptor->is_on_stand_in = true;
    descriptor->is_unseen = old.is_unseen;
    if (old.is_unseen)
        note_idle(planner, descriptor);
    planner->tree.repairs++;
    return descriptor;
}

struct descriptor *open_unseen(struct planner *planner)
{
    unsigned kind = planner->call->op.kind;
    bool changes =
        kind == OP_WRITE || kind == OP_TRUNCATE || kind == OP_ALLOCATE || kind == OP_LOCK;
    int flags = kind == OP_LIST ? O_RDONLY | O_DIRECTORY : changes ? GUESSED_FLAGS : O_RDONLY;
    const struct heirloom *heirloom =
        idmap_get(&planner->heirlooms, heirloom_key(planner->call, planner->call->op.handle));
    bool is_removed = heirloom && heirloom->node->link_count == 0;
    flags |= heirloom && kind != OP_LIST ? heirloom->flags : 0;
    struct descriptor *descriptor = is_removed ? open_stand_in(planner, heirloom->node, flags)
                                               : open_file(planner, flags, false);
    if (!descriptor)
        return NULL;
    descriptor->is_unseen = true;
    note_idle(planner, descriptor);
    planner->planning->doubts->unseen_opens += !planner->planning->what_if.keeps_open;
    return descriptor;
}
