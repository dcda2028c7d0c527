/* A sparse array over 32-bit indices, in the arena and without locks. Zeroed is empty. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    RADIX_LEAF_ITEMS = 1 << 8,
};

struct radix {
    void *_Atomic first_leaf, *_Atomic root;
};

/* An item starts zeroed. NULL if it is in no leaf yet and `creates` is false, or for lack of
 * memory. */
void *radix_reach(struct radix *radix, uint32_t index, size_t item_size, bool creates);

static inline void *radix_item(struct radix *radix, uint32_t index, size_t item_size, bool creates)
{
    char *leaf = atomic_load_explicit(&radix->first_leaf, memory_order_acquire);
    return leaf && index < RADIX_LEAF_ITEMS ? leaf + index * item_size
                                            : radix_reach(radix, index, item_size, creates);
}
