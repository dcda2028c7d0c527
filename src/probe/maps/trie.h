/* A set of items with 64-bit keys, in the arena and without locks. Nothing ever leaves it. Each
 * item starts with its node. Zeroed is empty. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

struct trie_node {
    struct trie_node *_Atomic children[4];
    _Atomic uint64_t key;
};

struct trie {
    struct trie_node *_Atomic roots[256];
};

void *trie_find(struct trie *trie, uint64_t key);
/* Returns the item that has the node's key from now on: this one, unless another came first. */
void *trie_add(struct trie *trie, struct trie_node *node);
/* The item with this key, added as `size` zeroed bytes if it is new. NULL for lack of memory. */
void *trie_get(struct trie *trie, uint64_t key, size_t size);
void trie_each(struct trie *trie, void (*visit)(void *item, void *context), void *context);

/* The way to where a key belongs, a node at a time. */
struct trie_walk {
    struct trie_node *_Atomic *link;
    uint64_t route;
};

static inline struct trie_walk trie_walk_to(struct trie *trie, uint64_t key)
{
    uint64_t route = key * 0x9e3779b97f4a7c15; /* keys may be addresses */
    return (struct trie_walk){&trie->roots[route >> 56], route << 8};
}

/* NULL at the end, where it adds `fresh` unless that is NULL. */
static inline struct trie_node *trie_step_or_add(struct trie_walk *walk, struct trie_node *fresh)
{
    struct trie_node *node = *walk->link;
    if (!node && fresh)
        atomic_compare_exchange_strong(walk->link, &node, fresh);
    if (node)
        *walk = (struct trie_walk){&node->children[walk->route >> 62], walk->route << 2};
    return node;
}

static inline struct trie_node *trie_step(struct trie_walk *walk)
{
    return trie_step_or_add(walk, NULL);
}
