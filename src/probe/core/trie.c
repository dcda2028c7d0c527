#include "probe/core/trie.h"

#include "base/error.h"
#include "base/macros.h"
#include "probe/core/arena.h"

#include <stdatomic.h>

/* With no `fresh` node this only searches. */
static struct trie_node *descend(struct trie *trie, uint64_t key, struct trie_node *fresh)
{
    uint64_t route = key * 0x9e3779b97f4a7c15; /* keys may be addresses */
    struct trie_node *_Atomic *link = &trie->roots[route >> 56];
    for (route <<= 8;; route <<= 2) {
        struct trie_node *node = *link;
        if (!node && (!fresh || atomic_compare_exchange_strong(link, &node, fresh)))
            return fresh;
        invariant(node);
        if (node->key == key)
            return node;
        link = &node->children[route >> 62];
    }
}

void *trie_find(struct trie *trie, uint64_t key)
{
    return descend(trie, key, NULL);
}

void *trie_add(struct trie *trie, struct trie_node *node)
{
    return descend(trie, node->key, node);
}

void *trie_get(struct trie *trie, uint64_t key, size_t size)
{
    struct trie_node *node = trie_find(trie, key);
    if (node)
        return node;
    node = arena_take(size);
    if (!node)
        return NULL;
    node->key = key;
    return trie_add(trie, node);
}

static void visit_below(struct trie_node *_Atomic links[], size_t count, void (*visit)(void *item))
{
    for (size_t i = 0; i < count; i++) {
        struct trie_node *node = links[i];
        if (!node)
            continue;
        visit(node);
        visit_below(node->children, COUNT_OF(node->children), visit);
    }
}

void trie_each(struct trie *trie, void (*visit)(void *item))
{
    visit_below(trie->roots, COUNT_OF(trie->roots), visit);
}
