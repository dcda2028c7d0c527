#include "replay/storage/plan/descriptors.h"

#include "base/app/alloc.h"
#include "store/format/hash.h"

#include <fcntl.h>

uint64_t descriptor_key(const struct planned_process *process, uint64_t file, uint32_t handle)
{
    return checksum_of((uint64_t[]){(uintptr_t)process, file, handle}, 3 * sizeof file) ?: 1;
}

static void push(struct idmap *lists, uint64_t key, struct descriptor *descriptor)
{
    descriptor->older = idmap_get(lists, key);
    require_memory(idmap_put(lists, key, descriptor));
}

static void take_out(struct idmap *lists, uint64_t key, const struct descriptor *descriptor)
{
    struct descriptor *newest = idmap_remove(lists, key), **link = &newest;
    while (*link != descriptor)
        link = &(*link)->older;
    *link = descriptor->older;
    require_memory(!newest || idmap_put(lists, key, newest));
}

struct descriptor *descriptors_add(struct descriptors *descriptors, uint64_t key, struct node *node,
                                   int flags)
{
    struct planned_thread *thread = descriptors->order->thread;
    struct descriptor *descriptor = idmap_get(&descriptors->spares, thread->number);
    if (descriptor)
        take_out(&descriptors->spares, thread->number, descriptor);
    else
        (descriptor = pool_take(&descriptors->pool, sizeof *descriptor))->slot =
            ++thread->process->slot_count;
    *descriptor = (struct descriptor){descriptor->slot,    key, node, flags, .opener = thread,
                                      descriptor->resource};
    order_change(descriptors->order, &descriptor->resource);
    push(&descriptors->by_key, key, descriptor);
    return descriptor;
}

struct descriptor *descriptors_newest(struct descriptors *descriptors, uint64_t key, unsigned way)
{
    struct descriptor *descriptor = idmap_get(&descriptors->by_key, key);
    while (descriptor && way < DIRECTIONS &&
           (descriptor->flags & O_ACCMODE) == (way == OP_READ ? O_WRONLY : O_RDONLY))
        descriptor = descriptor->older;
    return descriptor;
}

struct descriptor *descriptors_oldest(struct descriptors *descriptors, uint64_t key)
{
    struct descriptor *descriptor = idmap_get(&descriptors->by_key, key);
    while (descriptor && descriptor->older)
        descriptor = descriptor->older;
    return descriptor;
}

void descriptors_rekey(struct descriptors *descriptors, struct descriptor *descriptor, uint64_t key)
{
    take_out(&descriptors->by_key, descriptor->key, descriptor);
    push(&descriptors->by_key, descriptor->key = key, descriptor);
}

void descriptors_remove(struct descriptors *descriptors, struct descriptor *descriptor)
{
    order_change(descriptors->order, &descriptor->resource);
    take_out(&descriptors->by_key, descriptor->key, descriptor);
    descriptor->key = 0;
    push(&descriptors->spares, descriptors->order->thread->number, descriptor);
}

void descriptors_end(struct descriptors *descriptors)
{
    idmap_free(&descriptors->by_key);
    idmap_free(&descriptors->spares);
    pool_free(&descriptors->pool);
}
