#include "probe/maps/radix.h"

#include "probe/core/arena.h"

enum {
    BRANCHES = 1 << 12,
};

static void *node_at(void *_Atomic *link, size_t size, bool creates)
{
    void *node = *link;
    void *fresh = !node && creates ? arena_take(size) : NULL;
    return fresh && atomic_compare_exchange_strong(link, &node, fresh) ? fresh : node;
}

void *radix_reach(struct radix *radix, uint32_t index, size_t item_size, bool creates)
{
    uint32_t leaf_number = index / RADIX_LEAF_ITEMS;
    void *_Atomic *link = &radix->first_leaf;
    if (leaf_number > 0) {
        link = node_at(&radix->root, BRANCHES * sizeof *link, creates);
        link =
            link ? node_at(link + leaf_number / BRANCHES, BRANCHES * sizeof *link, creates) : NULL;
        link = link ? link + leaf_number % BRANCHES : NULL;
    }
    char *leaf = link ? node_at(link, RADIX_LEAF_ITEMS * item_size, creates) : NULL;
    return leaf ? leaf + index % RADIX_LEAF_ITEMS * item_size : NULL;
}
