/* The calls that go by a file's name. */
#include "base/app/alloc.h"
#include "base/os/clock.h"
#include "replay/storage/plan/planner.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

static bool is_present(const struct name *name)
{
    return name->node && !name->node->is_in_doubt;
}

static void change(struct planner *planner, struct name *name)
{
    order_change(&planner->order, &name->resource);
    content_extend(&planner->contents, name->folder);
}

/* Only the lack of a file, and its presence, can be brought about. A question that failed for
 * another reason takes as long as one that succeeds. */
bool plan_failure(struct planner *planner, struct io_step step, unsigned walk_flags)
{
    const struct call *call = planner->call;
    bool is_question = step.kind == OP_STAT || step.kind == OP_INQUIRE;
    bool makes = step.kind == OP_MKDIR || (step.kind == OP_OPEN && step.offset & O_CREAT);
    bool is_unknown = call->op.error == UNKNOWN_ERROR;
    bool is_taken = makes && (call->op.error == EEXIST ||
                              (is_unknown && (step.kind == OP_MKDIR || step.offset & O_EXCL)));
    bool is_missing = call->op.error == ENOENT || (is_unknown && !makes);
    struct name *name =
        is_taken || is_missing || is_question
            ? walk_to(planner, call->file, walk_flags | (is_taken ? WALK_SUCCEEDED : 0))
            : NULL;
    if (!name || (is_missing && !is_question && is_present(name)))
        return false;
    if (is_taken)
        tree_expect(&planner->tree, name, NODE_UNDECIDED);
    else if (is_missing && !is_present(name))
        tree_expect_none(&planner->tree, name);
    step.error = is_taken ? EEXIST : is_missing && !name->node ? ENOENT : 0;
    step.traits |= step.error ? 0 : MAY_FAIL;
    step.offset &= is_taken ? UINT64_MAX : ~(uint64_t)(O_CREAT | O_EXCL);
    step.offset |= is_taken && step.kind == OP_OPEN ? O_EXCL : 0;
    step.path = tree_path(&planner->tree, name);
    if (step.kind == OP_MKDIR && !is_taken) { /* `name` may be the folder that was missing */
        char *below = xformat("%s/missing", plan_path(planner->order.plan, step.path));
        step.path = plan_add_path(planner->order.plan, below);
        free(below);
    }
    add_timed_step(planner, step);
    return true;
}

static bool plan_removal(struct planner *planner, struct name *name)
{
    struct node *node = tree_expect(
        &planner->tree, name, is_called(planner->call, "rmdir") ? NODE_FOLDER : NODE_UNDECIDED);
    tree_expect_empty(&planner->tree, node);
    node->type = node->type ?: NODE_FILE;
    planner->planning->doubts->slow_removals +=
        node->type == NODE_FILE && node->is_original && node->content.size == 0 &&
        planner->call->op.end - planner->call->op.start > NS_PER_MS;
    tree_await_users(&planner->tree, node);
    change(planner, name);
    add_timed_step(planner, (struct io_step){.path = tree_path(&planner->tree, name),
                                             .kind = OP_REMOVE,
                                             node->type == NODE_FOLDER ? IS_OF_FOLDER : 0});
    tree_unlink(&planner->tree, name);
    return true;
}

static bool plan_creation(struct planner *planner, struct name *name, enum node_type type,
                          struct io_step step)
{
    tree_expect_none(&planner->tree, name);
    change(planner, name);
    step.path = tree_path(&planner->tree, name);
    add_timed_step(planner, step);
    struct node *node = tree_create(&planner->tree, name, type);
    node->link_text = planner->call->other_file ? planner->call->other_file->name ?: "" : "unknown";
    return true;
}

/* Walking to the second may have taken the first away. */
static bool are_apart(const struct name *source, const struct name *target)
{
    return source && target && source->folder && target->folder && source->folder->name &&
           source != target && !(source->node && lies_within(target, source->node)) &&
           !(target->node && lies_within(source, target->node));
}

static void make_way(struct planner *planner, struct name *target, struct node *node)
{
    struct node *replaced = is_present(target) ? target->node : NULL;
    if (!replaced || (replaced->type == NODE_FOLDER) != (node->type == NODE_FOLDER) ||
        replaced == node) {
        tree_expect_none(&planner->tree, target);
        return;
    }
    node->type = node->type ?: NODE_FILE;
    replaced->type = replaced->type ?: NODE_FILE;
    tree_expect_empty(&planner->tree, replaced);
    tree_await_users(&planner->tree, replaced);
    tree_unlink(&planner->tree, target);
}

static bool plan_second_name(struct planner *planner, const struct job_file *from,
                             const struct job_file *to)
{
    struct tree *tree = &planner->tree;
    bool moves = planner->call->op.kind != OP_LINK;
    struct name *source = walk_to(planner, from, WALK_SUCCEEDED),
                *target = walk_to(planner, to, WALK_SUCCEEDED);
    if (!are_apart(source, target) || (!moves && planner->planning->is_for_daos))
        return false;
    struct node *node = tree_expect(tree, source, NODE_UNDECIDED);
    if (!moves && node->type == NODE_FOLDER)
        return false;
    if (moves) {
        make_way(planner, target, node);
        change(planner, source);
    } else {
        node->type = node->type ?: NODE_FILE;
        tree_expect_none(tree, target);
    }
    change(planner, target);
    add_timed_step(planner, (struct io_step){.path = tree_path(tree, source),
                                             tree_path(tree, target),
                                             planner->call->other_file->position,
                                             .kind = moves ? OP_RENAME_FROM : OP_LINK,
                                             moves && node->type == NODE_LINK ? IS_SYMBOLIC : 0});
    tree_link(tree, target, node);
    if (moves)
        tree_unlink(tree, source);
    return true;
}

static bool plan_look(struct planner *planner, struct name *name, struct io_step step)
{
    enum node_type type = step.kind == OP_LIST       ? NODE_FOLDER
                          : step.kind == OP_TRUNCATE ? NODE_FILE
                                                     : NODE_UNDECIDED;
    struct node *node = tree_expect(&planner->tree, name, type);
    if (step.kind == OP_TRUNCATE)
        content_truncate(&planner->contents, node, step.length);
    else if (step.kind == OP_LIST)
        content_observe(&planner->contents, node);
    step.path = tree_path(&planner->tree, name);
    add_timed_step(planner, step);
    return true;
}

bool plan_call_on_name(struct planner *planner)
{
    const struct call *call = planner->call;
    const struct job_file *other = call->other_file;
    unsigned kind = call->op.kind;
    bool is_symbolic = kind == OP_LINK && (is_called(call, "symlink") || !other);
    unsigned follows = kind == OP_LIST || kind == OP_TRUNCATE ? WALK_FOLLOWS : 0;
    struct io_step step = {.length = kind == OP_TRUNCATE ? call->op.length : 0, .kind = kind};
    if (call->op.error)
        return !has_two_names(&call->op) && plan_failure(planner, step, follows);
    if (has_two_names(&call->op) && !is_symbolic)
        return other && (kind == OP_RENAME_FROM ? plan_second_name(planner, call->file, other)
                                                : plan_second_name(planner, other, call->file));
    struct name *name = walk_to(planner, call->file, WALK_SUCCEEDED | follows);
    if (!name || (!name->folder && (kind == OP_REMOVE || kind == OP_MKDIR || is_symbolic)))
        return false;
    step.traits = is_symbolic ? IS_SYMBOLIC : 0;
    return kind == OP_REMOVE ? plan_removal(planner, name)
           : kind == OP_MKDIR || is_symbolic
               ? plan_creation(planner, name, is_symbolic ? NODE_LINK : NODE_FOLDER, step)
               : plan_look(planner, name, step);
}
