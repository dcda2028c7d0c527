#include "base/app/pool.h"

#include "base/app/alloc.h"
#include "base/range.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    FIRST_BLOCK_SIZE = 4 << 10,
    HUGE_PAGE_SIZE = 2 << 20,
    LARGEST_BLOCK_SIZE = 16 << 20,
};

struct pool_block {
    struct pool_block *earlier;
    char bytes[];
};

void *pool_take(struct pool *pool, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (!pool->latest || size > pool->size - pool->used) {
        pool->size = max_u64(size, min_u64(2 * pool->size + FIRST_BLOCK_SIZE, LARGEST_BLOCK_SIZE));
        struct pool_block *block = xcalloc(1, sizeof *block + pool->size);
        /* In a large block, page faults would otherwise cost more than filling it. */
        if (pool->size >= HUGE_PAGE_SIZE)
            madvise(block->bytes - (uintptr_t)block->bytes % (uintptr_t)getpagesize(), pool->size,
                    MADV_HUGEPAGE);
        block->earlier = pool->latest;
        pool->latest = block;
        pool->used = 0;
    }
    pool->used += size;
    return pool->latest->bytes + pool->used - size;
}

void *pool_copy(struct pool *pool, const void *data, size_t size)
{
    void *copy = pool_take(pool, size + 1);
    return size ? memcpy(copy, data, size) : copy;
}

void pool_free(struct pool *pool)
{
    for (struct pool_block *earlier; pool->latest; pool->latest = earlier) {
        earlier = pool->latest->earlier;
        free(pool->latest);
    }
    *pool = (struct pool){0};
}
