#include "probe/maps/handles.h"

#include "probe/core/arena.h"
#include "probe/core/core.h"

struct handle_slot {
    _Atomic uint64_t handle; /* 0 in a free one */
    void *_Atomic value;
    struct handle_slot *next;
};

static struct handle_slot *_Atomic *bucket_of(struct handle_map *map, uint64_t handle)
{
    return &map->buckets[handle * 0x9e3779b97f4a7c15 >> 52];
}

static struct handle_slot *slot_of(struct handle_map *map, uint64_t handle)
{
    struct handle_slot *slot = handle ? *bucket_of(map, handle) : NULL;
    while (slot && slot->handle != handle)
        slot = slot->next;
    return slot;
}

void *handle_get(struct handle_map *map, uint64_t handle)
{
    struct handle_slot *slot = slot_of(map, handle);
    return slot ? slot->value : NULL;
}

static struct handle_slot *claim_slot(struct handle_map *map, uint64_t handle)
{
    struct handle_slot *_Atomic *bucket = bucket_of(map, handle);
    for (struct handle_slot *slot = *bucket; slot; slot = slot->next)
        if (atomic_compare_exchange_strong(&slot->handle, &(uint64_t){0}, handle))
            return slot;
    struct handle_slot *slot = arena_take(sizeof *slot);
    if (!slot) {
        probe_lacks_memory();
        return NULL;
    }
    slot->handle = handle;
    slot->next = *bucket;
    while (!atomic_compare_exchange_weak(bucket, &slot->next, slot))
        continue;
    return slot;
}

void handle_put(struct handle_map *map, uint64_t handle, void *value)
{
    struct handle_slot *slot = handle ? slot_of(map, handle) ?: claim_slot(map, handle) : NULL;
    if (slot)
        slot->value = value;
}

void handle_remove(struct handle_map *map, uint64_t handle)
{
    for (struct handle_slot *slot; (slot = slot_of(map, handle)); slot->handle = 0)
        slot->value = NULL;
}
