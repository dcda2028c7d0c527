/* Blocks of one size that are kept for the next thread which needs one. No locks. Zeroed is empty.
 */
#pragma once

#include <stdbool.h>

enum {
    POOL_PLACES = 64,
};

struct pool {
    void *_Atomic places[POOL_PLACES];
};

/* NULL if it is empty. */
void *pool_take(struct pool *pool);
/* False if it is full. */
bool pool_keep(struct pool *pool, void *block);
