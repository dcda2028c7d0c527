/* Many small allocations that are freed together, for weft's own programs. Zeroed is empty. */
#pragma once

#include <stddef.h>

struct pool {
    struct pool_block *latest;
    size_t used, size;
};

/* Zeroed, and aligned to 8 bytes. */
__attribute__((returns_nonnull)) void *pool_take(struct pool *pool, size_t size);
/* With a NUL after it. */
__attribute__((returns_nonnull)) void *pool_copy(struct pool *pool, const void *data, size_t size);
void pool_free(struct pool *pool);
