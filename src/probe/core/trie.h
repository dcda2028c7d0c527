/* A set of items with 64-bit keys, in the arena and without locks. Nothing ever leaves it. Each
 * item starts with its node. Zeroed is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct trie_node {
    struct trie_node *_Atomic children[4];
    uint64_t key;
};

struct trie {
    struct trie_node *_Atomic roots[256];
};

void *trie_find(struct trie *trie, uint64_t key);
/* Returns the item that has the node's key from now on: this one, unless another came first. */
void *trie_add(struct trie *trie, struct trie_node *node);
/* The item with this key, added as `size` zeroed bytes if it is new. NULL for lack of memory. */
void *trie_get(struct trie *trie, uint64_t key, size_t size);
void trie_each(struct trie *trie, void (*visit)(void *item));
