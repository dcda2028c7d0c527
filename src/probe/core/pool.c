#include "probe/core/pool.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* Threads start at different places, so that they seldom share a cache line. */
static void *_Atomic *place_of(struct pool *pool, size_t attempt)
{
    static __thread char own;
    size_t first = (uintptr_t)&own * 0x9e3779b97f4a7c15 >> 58;
    return &pool->places[(first + attempt) % POOL_PLACES];
}

void *pool_take(struct pool *pool)
{
    for (size_t i = 0; i < POOL_PLACES; i++) {
        void *block = *place_of(pool, i) ? atomic_exchange(place_of(pool, i), NULL) : NULL;
        if (block)
            return block;
    }
    return NULL;
}

bool pool_keep(struct pool *pool, void *block)
{
    for (size_t i = 0; i < POOL_PLACES; i++)
        if (atomic_compare_exchange_strong(place_of(pool, i), &(void *){NULL}, block))
            return true;
    return false;
}
