#include "replay/storage/plan/tree.h"

#include "base/app/alloc.h"
#include "store/format/hash.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_LINKS = 40, /* in one walk */
    DEEPEST_FOLDER = 1000,
    SPACE_UNIT = 4096,
};

static uint64_t rounded_up(uint64_t bytes)
{
    return bytes + (SPACE_UNIT - bytes % SPACE_UNIT) % SPACE_UNIT;
}

static uint64_t sum_or_most(uint64_t a, uint64_t b)
{
    return a + b < a ? UINT64_MAX : a + b;
}

uint64_t space_taken_by(const struct node *node)
{
    return node->type == NODE_FOLDER
               ? SPACE_UNIT
               : rounded_up(min_u64(node->content.bytes_written,
                                    range_size((struct range){range_size(node->content.original),
                                                              node->content.size})));
}

void tree_note_growth(struct tree *tree, uint64_t bytes)
{
    struct plan *plan = tree->order->plan;
    tree->bytes = sum_or_most(tree->bytes, bytes);
    plan->bytes_needed = max_u64(plan->bytes_needed, tree->bytes);
    plan->files_needed = max_u64(plan->files_needed, tree->files);
}

void tree_begin(struct tree *tree, struct ordering *order, bool loses_removed_data)
{
    *tree = (struct tree){order, loses_removed_data, .age = 1};
    struct name *name = pool_take(&tree->pool, sizeof *name + 1);
    name->node = &tree->root;
    tree->root = (struct node){NODE_FOLDER, .is_original = true, name, name, .link_count = 1};
}

/* With `at_start`, by where its folders lay then. One that is too long becomes the empty path. */
static uint32_t spell(struct tree *tree, const struct name *name, bool at_start)
{
    char text[PATH_MAX], *start = text + sizeof text;
    for (char after = 0; name && name->folder; after = '/') {
        size_t length = strlen(name->text);
        if (length >= (size_t)(start - text))
            return 0;
        *--start = after;
        start = memcpy(start - length, name->text, length);
        name = at_start ? name->folder->origin : name->folder->name;
    }
    return name ? plan_add_path(tree->order->plan, start < text + sizeof text ? start : ".") : 0;
}

uint32_t tree_path(struct tree *tree, struct name *name)
{
    if (name->path_age != tree->age)
        name->path = spell(tree, name, false);
    name->path_age = tree->age;
    return name->path;
}

void tree_end(struct tree *tree)
{
    struct plan *plan = tree->order->plan;
    for (size_t i = 0; i < tree->original_count; i++) {
        const struct node *node = tree->originals[i];
        bool is_folder = node->type == NODE_FOLDER;
        *APPEND(plan->originals, plan->original_count) =
            (struct original){spell(tree, node->origin, true), is_folder, node->content.original};
        plan->bytes_needed =
            sum_or_most(plan->bytes_needed,
                        is_folder ? SPACE_UNIT : rounded_up(range_size(node->content.original)));
    }
    plan->files_needed += tree->original_count;
    free(tree->originals);
    idmap_free(&tree->names);
    pool_free(&tree->pool);
}

static struct node *new_node(struct tree *tree, struct name *name, enum node_type type)
{
    struct node *node = name->node = pool_take(&tree->pool, sizeof *node);
    *node = (struct node){type, .name = name, .link_count = 1, ++tree->node_count};
    return node;
}

/* A text that is too long for a file system gives way to its hash. */
static struct name *name_in(struct tree *tree, struct node *folder, const char *text, size_t length)
{
    uint64_t hash = checksum_of(text, length), key = hash + 0x9e3779b97f4a7c15 * folder->number;
    struct name *name = idmap_get(&tree->names, key);
    if (name)
        return name;
    name = pool_take(&tree->pool, sizeof *name + min_u64(length, NAME_MAX) + 1);
    *name = (struct name){folder, .sibling = folder->children};
    if (length <= NAME_MAX)
        memcpy(name->text, text, length);
    else
        snprintf(name->text, NAME_MAX, "long-%016" PRIx64, hash);
    folder->children = name;
    require_memory(idmap_put(&tree->names, key, name));
    if (folder->origin) {
        struct node *node = new_node(tree, name, NODE_UNDECIDED);
        node->is_in_doubt = true;
        node->origin = name;
    }
    return name;
}

static void repair(struct tree *tree, struct name *name, uint8_t kind, uint8_t traits)
{
    order_change(tree->order, &name->resource);
    plan_add_step(
        tree->order->plan, tree->order->thread,
        (struct io_step){
            .file = NO_FILE, .path = tree_path(tree, name), .kind = kind, IS_UNTIMED | traits});
    tree->repairs++;
}

void tree_make_original(struct tree *tree, struct node *node)
{
    node->is_in_doubt = false;
    if (!node->is_original)
        *APPEND(tree->originals, tree->original_count) = node;
    node->is_original = true;
}

struct node *tree_create(struct tree *tree, struct name *name, enum node_type type)
{
    struct node *node = new_node(tree, name, type);
    tree->files++;
    tree_note_growth(tree, space_taken_by(node));
    return node;
}

void tree_link(struct tree *tree, struct name *name, struct node *node)
{
    name->node = node;
    node->name = name;
    node->link_count++;
    tree->age += node->type == NODE_FOLDER && node->children;
}

void tree_unlink(struct tree *tree, struct name *name)
{
    struct node *node = name->node;
    name->node = NULL;
    node->name = node->name == name ? NULL : node->name;
    if (--node->link_count > 0)
        return;
    tree->bytes -= min_u64(
        tree->bytes, node->is_original && node->type == NODE_FOLDER ? 0 : space_taken_by(node));
    tree->files -= tree->files > 0 && !node->is_original;
}

void tree_await_users(struct tree *tree, struct node *node)
{
    if (tree->loses_removed_data && node->type == NODE_FILE)
        order_after_all(tree->order, &node->resource);
}

static void empty_folder(struct tree *tree, struct node *folder, unsigned depth);

static void clear_name(struct tree *tree, struct name *name, unsigned depth)
{
    struct node *node = name->node;
    if (node && node->is_in_doubt)
        name->node = NULL;
    if (!name->node)
        return;
    empty_folder(tree, node, depth + 1);
    node->type = node->type ?: NODE_FILE;
    tree_await_users(tree, node);
    repair(tree, name, OP_REMOVE, node->type == NODE_FOLDER ? IS_OF_FOLDER : 0);
    tree_unlink(tree, name);
}

static void empty_folder(struct tree *tree, struct node *folder, unsigned depth)
{
    for (struct name *child = folder->children; child && depth < DEEPEST_FOLDER;
         child = child->sibling)
        clear_name(tree, child, depth);
}

void tree_expect_none(struct tree *tree, struct name *name)
{
    if (name->folder)
        clear_name(tree, name, 0);
}

void tree_expect_empty(struct tree *tree, struct node *folder)
{
    empty_folder(tree, folder, 0);
}

struct node *tree_expect(struct tree *tree, struct name *name, enum node_type type)
{
    struct node *node = name->node;
    if (node && name->folder && type && node->type && node->type != type && !node->is_in_doubt)
        tree_expect_none(tree, name);
    if (!name->node) {
        repair(tree, name, type == NODE_FOLDER ? OP_MKDIR : STEP_FILL, 0);
        return tree_create(tree, name, type ?: NODE_FILE);
    }
    if (node->is_in_doubt)
        tree_make_original(tree, node);
    node->type = node->type ?: type;
    return node;
}

bool lies_within(const struct name *name, const struct node *folder)
{
    while (name && name->folder != folder)
        name = name->folder ? name->folder->name : NULL;
    return name;
}

struct walk {
    struct tree *tree;
    unsigned flags, links_left, depth;
};

static struct name *walk_from(struct walk *walk, struct name *at, const char *path, bool follows)
{
    struct tree *tree = walk->tree;
    at = *path == '/' ? tree->root.name : at;
    for (size_t length; at && *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        struct node *folder =
            walk->flags & WALK_SUCCEEDED ? tree_expect(tree, at, NODE_FOLDER) : at->node;
        if (!folder)
            return at;
        if ((folder->type && folder->type != NODE_FOLDER) || ++walk->depth > DEEPEST_FOLDER)
            return NULL;
        struct name *above = at;
        at = length == 1 && *path == '.'                  ? at
             : length == 2 && strncmp(path, "..", 2) == 0 ? at->folder ? at->folder->name : at
                                                          : name_in(tree, folder, path, length);
        if (!at)
            return NULL;
        order_use(tree->order, &at->resource);
        if (at->node && at->node->type == NODE_LINK && (follows || path[length]))
            at = walk->links_left-- > 0 ? walk_from(walk, above, at->node->link_text, true) : NULL;
    }
    return at;
}

struct name *tree_walk(struct tree *tree, const char *path, unsigned flags)
{
    struct walk walk = {tree, flags, MOST_LINKS, 0};
    struct name *name = walk_from(&walk, tree->root.name, path, flags & WALK_FOLLOWS);
    return name && tree_path(tree, name) ? name : NULL;
}
