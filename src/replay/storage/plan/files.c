/* The calls that open a file, and those on its descriptor. */
#include "base/app/alloc.h"
#include "replay/storage/plan/planner.h"

#include <fcntl.h>

enum {
    KEPT_FLAGS = O_ACCMODE | O_CREAT | O_EXCL | O_TRUNC | O_APPEND | O_DIRECT | O_SYNC | O_DSYNC |
                 O_DIRECTORY | O_PATH,
    ONE_TIME_FLAGS = O_CREAT | O_EXCL | O_TRUNC,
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

static uint64_t key_of_call(const struct call *call, uint32_t handle)
{
    return descriptor_key(call->thread->process, call->file->position, handle);
}

struct descriptor *descriptor_of_call(struct planner *planner)
{
    const struct call *call = planner->call;
    return descriptors_newest(&planner->descriptors, key_of_call(call, call->op.handle),
                              call->op.kind);
}

static void add_step(struct planner *planner, struct io_step step, bool is_timed)
{
    step.traits |= is_timed ? 0 : IS_UNTIMED;
    step.file = NO_FILE;
    if (is_timed)
        add_timed_step(planner, step);
    else
        plan_add_step(planner->order.plan, planner->order.thread, step);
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
    add_step(planner,
             (struct io_step){
                 .slot = descriptor->slot, .kind = OP_CLOSE, descriptor->has_stream ? IS_STDIO : 0},
             is_timed);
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

static struct descriptor *open_file(struct planner *planner, int flags, bool is_timed)
{
    const struct call *call = planner->call;
    struct name *name = walk_to(planner, call->file,
                                WALK_SUCCEEDED | (flags & (O_PATH | O_EXCL) ? 0 : WALK_FOLLOWS));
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
    add_step(planner,
             (struct io_step){(uint32_t)flags, .slot = descriptor->slot,
                              tree_path(&planner->tree, name), .kind = OP_OPEN,
                              descriptor->has_stream ? IS_STDIO : 0},
             is_timed);
    return descriptor;
}

/* DFS's opens have no flags in the trace, nor have stdio's in earlier recordings. */
static bool plan_open(struct planner *planner)
{
    const struct call *call = planner->call;
    int flags = (int)call->op.offset & KEPT_FLAGS;
    if (((int)call->op.offset & O_TMPFILE) == O_TMPFILE)
        flags = (flags & ~O_DIRECTORY) | O_CREAT | O_EXCL;
    flags &= flags & O_PATH ? O_PATH | O_DIRECTORY : flags & O_CREAT ? ~O_DIRECTORY : ~O_EXCL;
    flags &= planner->planning->what_if.drops_syncs ? ~(O_SYNC | O_DSYNC) : ~0;
    if (call->op.error)
        return plan_failure(planner, (struct io_step){(uint32_t)flags, .kind = OP_OPEN},
                            WALK_FOLLOWS);
    bool is_guessed = (call->is_stdio || call->is_dfs) && !call->op.offset && !call->op.length;
    struct descriptor *descriptor = open_file(planner, is_guessed ? GUESSED_FLAGS : flags, true);
    if (descriptor)
        descriptor->has_guessed_flags = is_guessed;
    return descriptor;
}

static bool plan_close(struct planner *planner)
{
    const struct call *call = planner->call;
    struct descriptor *descriptor =
        descriptors_oldest(&planner->descriptors, key_of_call(call, call->op.handle));
    if (descriptor && planner->planning->what_if.keeps_open && !descriptor->holds_locks &&
        descriptor->node->type == NODE_FILE) {
        descriptors_rekey(
            &planner->descriptors, descriptor,
            descriptor_key(call->thread->process, descriptor->node->number, KEPT_OPEN));
        note_idle(planner, descriptor);
    } else if (descriptor) {
        close_descriptor(planner, descriptor, true);
    }
    return descriptor;
}

static bool plan_dup(struct planner *planner, struct descriptor *descriptor, struct io_step step)
{
    const struct call *call = planner->call;
    if (!call->op.offset || call->op.offset == call->op.handle)
        return false;
    struct descriptor *copy =
        descriptors_add(&planner->descriptors, key_of_call(call, (uint32_t)call->op.offset),
                        descriptor->node, descriptor->flags);
    copy->shares_position = descriptor->shares_position = true;
    step.offset = copy->slot;
    add_timed_step(planner, step);
    return true;
}

/* A stream that begins by writing at the start was most likely opened with "w". */
static void guess_truncation(struct planner *planner, struct descriptor *descriptor)
{
    const struct call *call = planner->call;
    if (!descriptor->has_guessed_flags || descriptor->is_used || !call->is_stdio ||
        call->op.offset > 0)
        return;
    if (descriptor->node->content.size > 0)
        add_step(planner, (struct io_step){.slot = descriptor->slot, .kind = OP_TRUNCATE}, false);
    content_truncate(&planner->contents, descriptor->node, 0);
}

static bool plan_transfer(struct planner *planner, struct descriptor *descriptor,
                          struct io_step step)
{
    const struct call *call = planner->call;
    struct node *node = descriptor->node;
    struct range range = range_at(step.offset, step.length);
    bool appends = step.kind == OP_WRITE && descriptor->flags & O_APPEND;
    if ((node->type = node->type ?: NODE_FILE) != NODE_FILE || descriptor->flags & O_PATH)
        return false;
    if (step.kind == OP_WRITE) {
        guess_truncation(planner, descriptor);
        content_write(&planner->contents, node, range, appends);
        step.offset = appends ? node->content.size - step.length : step.offset;
    } else if (!content_read(&planner->contents, node, range)) {
        step.traits |= MAY_FAIL;
    } else if (range.end >= node->content.size && (!step.length || descriptor->flags & O_DIRECT)) {
        step.traits |= ASKS_FOR_MORE;
    }
    bool uses_position =
        call->is_stdio || (!descriptor->has_stream && !descriptor->shares_position &&
                           !is_called(call, "pread") && !is_called(call, "pwrite"));
    bool is_there =
        appends || (descriptor->position == step.offset && !descriptor->shares_position);
    step.variant = call->op.start == call->op.end ? WAS_BUFFERED : 0;
    step.traits |= uses_position && is_there ? IS_AT_POSITION : 0;
    if (call->is_stdio || step.traits & IS_AT_POSITION)
        descriptor->position = appends ? UNKNOWN_POSITION : range.end;
    add_timed_step(planner, step);
    return true;
}

/* A release waits for nobody, since it may be listed after the lock that it let through. */
static bool plan_lock(struct planner *planner, struct descriptor *descriptor, struct io_step step)
{
    step.variant = planner->call->op.variant;
    step.traits |= is_called(planner->call, "flock") ? IS_FLOCK : 0;
    if (step.variant == LOCK_IS_RELEASED)
        order_join(&planner->order, &descriptor->node->locks);
    else
        order_after_all(&planner->order, &descriptor->node->locks);
    descriptor->holds_locks |= step.variant != LOCK_IS_RELEASED;
    if (planner->planning->is_for_daos || step.variant == 0 || step.variant > LOCK_IS_RELEASED)
        return false;
    add_timed_step(planner, step);
    return true;
}

static bool plan_use(struct planner *planner, struct descriptor *descriptor, struct io_step step)
{
    struct node *node = descriptor->node;
    switch (step.kind) {
    case OP_READ:
    case OP_WRITE:
        return plan_transfer(planner, descriptor, step);
    case OP_DUP:
        return plan_dup(planner, descriptor, step);
    case OP_LOCK:
        return plan_lock(planner, descriptor, step);
    case OP_SEEK:
        descriptor->position =
            descriptor->has_stream == planner->call->is_stdio ? step.offset : UNKNOWN_POSITION;
        break;
    case OP_LIST:
        if ((node->type = node->type ?: NODE_FOLDER) != NODE_FOLDER)
            return false;
        step.variant = is_called(planner->call, "getd") ? LISTS_MANY : 0;
        content_observe(&planner->contents, node);
        break;
    case OP_SYNC:
        step.variant = is_called(planner->call, "range") ? SYNCS_RANGE : 0;
        break;
    case OP_TRUNCATE:
        content_truncate(&planner->contents, node, step.length);
        break;
    case OP_ALLOCATE:
        content_write(&planner->contents, node, range_at(step.offset, step.length), false);
        break;
    default:
        break;
    }
    add_timed_step(planner, step);
    return true;
}

/* It was inherited, or its opening lies outside the trace. */
static struct descriptor *open_unseen(struct planner *planner)
{
    unsigned kind = planner->call->op.kind;
    bool changes =
        kind == OP_WRITE || kind == OP_TRUNCATE || kind == OP_ALLOCATE || kind == OP_LOCK;
    int flags = kind == OP_LIST ? O_RDONLY | O_DIRECTORY : changes ? GUESSED_FLAGS : O_RDONLY;
    struct descriptor *descriptor = open_file(planner, flags, false);
    if (descriptor)
        note_idle(planner, descriptor);
    planner->planning->doubts->unseen_opens += descriptor && !planner->planning->what_if.keeps_open;
    return descriptor;
}

bool plan_call_on_descriptor(struct planner *planner)
{
    const struct call *call = planner->call;
    const struct op *op = &call->op;
    if (op->kind == OP_OPEN)
        return plan_open(planner);
    if (op->error || op->offset > INT64_MAX / 2 || op->length > INT64_MAX / 2)
        return false;
    if (op->kind == OP_CLOSE)
        return plan_close(planner);
    bool changes =
        op->kind == OP_TRUNCATE || op->kind == OP_ALLOCATE ||
        (op->kind == OP_LOCK && op->variant == LOCK_IS_EXCLUSIVE && !is_called(call, "flock"));
    struct descriptor *descriptor = descriptors_newest(
        &planner->descriptors, key_of_call(call, op->handle), changes ? OP_WRITE : op->kind);
    if (!descriptor && (op->kind == OP_DUP || op->kind == OP_FLUSH || op->kind == OP_SEEK ||
                        !(descriptor = open_unseen(planner))))
        return false;
    bool is_stdio = call->is_stdio && descriptor->node->type != NODE_FOLDER;
    if (is_stdio && !descriptor->has_stream)
        descriptor->position = UNKNOWN_POSITION;
    (is_stdio || op->kind == OP_LIST ? order_change : order_use)(&planner->order,
                                                                 &descriptor->resource);
    descriptor->has_stream |= is_stdio;
    descriptor->shares_position |= descriptor->opener != call->thread && !is_stdio;
    bool is_planned = plan_use(planner, descriptor,
                               (struct io_step){op->offset, op->length, .slot = descriptor->slot,
                                                .kind = op->kind, is_stdio ? IS_STDIO : 0});
    descriptor->is_used |= op->kind < DIRECTIONS || op->kind == OP_SEEK;
    return is_planned;
}
