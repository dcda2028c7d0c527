#include "probe/core/arena.h"

#include "base/os/rawio.h"

#include <stdatomic.h>
#include <sys/mman.h>

enum {
    ALIGNMENT = 16,
    BLOCK_SIZE = 1 << 20,
};

struct block {
    _Alignas(ALIGNMENT) atomic_size_t used;
};

static struct block *_Atomic current;

static void *map_quietly(size_t size)
{
    int saved_errno = errno;
    void *memory = raw_map(-1, 0, size);
    errno = saved_errno;
    return memory;
}

void *arena_take(size_t size)
{
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (size > BLOCK_SIZE / 8)
        return map_quietly(size);
    for (struct block *block = current;;) {
        size_t offset = block ? atomic_fetch_add(&block->used, size) : BLOCK_SIZE;
        if (offset + size <= BLOCK_SIZE)
            return (char *)block + offset;
        struct block *fresh = map_quietly(BLOCK_SIZE);
        if (!fresh)
            return NULL;
        fresh->used = sizeof *fresh;
        if (atomic_compare_exchange_strong(&current, &block, fresh))
            block = fresh;
        else
            raw_unmap(fresh, BLOCK_SIZE);
    }
}
