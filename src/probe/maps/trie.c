#include "probe/maps/trie.h"

#include "base/macros.h"
#include "probe/core/arena.h"

/* With no `fresh` node this only searches. */
static struct trie_node *descend(struct trie *trie, uint64_t key, struct trie_node *fresh)
{
    struct trie_walk walk = trie_walk_to(trie, key);
    for (struct trie_node *node; (node = trie_step_or_add(&walk, fresh));)
        if (node->key == key)
            return node;
    return fresh;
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

static void visit_below(struct trie_node *_Atomic links[], size_t count,
                        void (*visit)(void *item, void *context), void *context)
{
    for (size_t i = 0; i < count; i++) {
        struct trie_node *node = links[i];
        if (!node)
            continue;
        visit(node, context);
        visit_below(node->children, COUNT_OF(node->children), visit, context);
    }
}

void trie_each(struct trie *trie, void (*visit)(void *item, void *context), void *context)
{
    visit_below(trie->roots, COUNT_OF(trie->roots), visit, context);
}
