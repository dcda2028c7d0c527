/* The calls on a descriptor. */
#include "replay/storage/plan/opening.h"
#include "storage/record/open_flags.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* A stream that begins by writing at the start was most likely opened with "w". */
static void guess_truncation(struct planner *planner, struct descriptor *descriptor)
{
    const struct call *call = planner->call;
    if (!descriptor->has_guessed_flags || descriptor->is_used || !call->is_stdio ||
        call->op.offset > 0)
        return;
    if (descriptor->node->content.size > 0)
        add_file_step(planner, (struct io_step){.slot = descriptor->slot, .kind = OP_TRUNCATE},
                      false);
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
    bool is_there = appends || descriptor->position == step.offset;
    /* Standard error starts with no buffer. Which writes ended a line only their times tell. */
    bool flushes =
        call->is_stdio && (descriptor->has_short_buffer || call->op.handle == 1 + STDERR_FILENO);
    step.variant = call->op.start == call->op.end ? WAS_BUFFERED : flushes ? ENDS_LINE : 0;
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

static void plan_advice(const struct call *call, struct descriptor *descriptor,
                        struct io_step *step)
{
    if (call->is_stdio) {
        descriptor->has_short_buffer = step->offset == _IOLBF;
        step->offset = step->offset == _IONBF ? _IONBF : _IOFBF;
    } else if (is_called(call, "fcntl")) {
        step->variant = SETS_DIRECT;
        step->offset = (uint64_t)(open_flags_from_record(step->offset) & O_DIRECT);
        descriptor->flags = (descriptor->flags & ~O_DIRECT) | (int)step->offset;
    }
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
    case OP_ADVISE:
        plan_advice(planner->call, descriptor, &step);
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
    if ((op->kind < DIRECTIONS || op->kind == OP_TRUNCATE) &&
        !(descriptor = reopen_if_lost(planner, descriptor)))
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
