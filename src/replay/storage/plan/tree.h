/* The files and folders as they will be at each point of the replay.
 *
 * A recording does not say what was there at its start, so that is inferred: a name is open to
 * doubt until a call shows whether it stood for anything. If it did, that is an original. Where a
 * call succeeded that would fail here, something that was not recorded must have made or removed a
 * file, and untimed steps do the same.
 *
 * `..` and symbolic links are resolved here, so a step's path has neither. */
#pragma once

#include "replay/storage/plan/order.h"

enum node_type {
    NODE_UNDECIDED,
    NODE_FILE,
    NODE_FOLDER,
    NODE_LINK,
};

struct node {
    enum node_type type;
    bool is_in_doubt;
    bool is_original;
    struct name *origin; /* where it lay at the start, if it may be an original */
    struct name *name;   /* the latest that it was given, or NULL */
    struct name *children;
    const char *link_text;
    uint32_t link_count;
    uint32_t number;
    struct resource resource, locks;
    struct content {
        uint64_t size, settled_size; /* the latter is known to all its users */
        struct range original, written;
        uint64_t bytes_written;
        bool has_final_origin; /* its first size can no longer be guessed anew */
        const struct planned_thread *extender, *observer; /* of its size, among its users */
    } content;
};

struct name {
    struct node *folder, *node; /* the latter is NULL if there is none */
    struct name *sibling;
    struct resource resource;
    uint32_t path, path_age;
    char text[];
};

struct tree {
    struct ordering *order;
    bool loses_removed_data; /* even while the file is open, as DFS does */
    struct node root;
    struct idmap names; /* by folder and text */
    struct node **originals;
    size_t original_count;
    uint32_t node_count, age; /* the latter counts the moves of folders */
    uint64_t repairs;
    uint64_t bytes, files; /* that the replay has added */
    struct pool pool;
};

enum walk_flag {
    WALK_SUCCEEDED = 1, /* so its folders were there */
    WALK_FOLLOWS = 2,   /* a link at its end */
};

void tree_begin(struct tree *tree, struct ordering *order, bool loses_removed_data);
/* Lists the originals in the plan, and adds their size to its needs. */
void tree_end(struct tree *tree);

/* Gives the root's as a name too, and NULL for a path that cannot be replayed. Without
 * WALK_SUCCEEDED it may give that of a folder that is missing. */
struct name *tree_walk(struct tree *tree, const char *path, unsigned flags);
uint32_t tree_path(struct tree *tree, struct name *name);

/* The name stood for something; for nothing. */
struct node *tree_expect(struct tree *tree, struct name *name, enum node_type type);
void tree_expect_none(struct tree *tree, struct name *name);
/* For a folder that is to be removed or replaced. */
void tree_expect_empty(struct tree *tree, struct node *folder);
/* Comes before a step that removes or replaces it. */
void tree_await_users(struct tree *tree, struct node *node);
/* A call has shown that a file which might have been made was there before. */
void tree_make_original(struct tree *tree, struct node *node);

/* Each of these follows a step that does the same. */
struct node *tree_create(struct tree *tree, struct name *name, enum node_type type);
void tree_link(struct tree *tree, struct name *name, struct node *node);
void tree_unlink(struct tree *tree, struct name *name);

bool lies_within(const struct name *name, const struct node *folder);
/* Of the file system's space, besides what it had at the start. */
uint64_t space_taken_by(const struct node *node);
void tree_note_growth(struct tree *tree, uint64_t bytes);
