#include "base/containers/idmap.h"

#include <stdlib.h>

struct idmap_slot {
    uint64_t key;
    void *value; /* NULL in a free slot */
};

static size_t home_of(const struct idmap *map, uint64_t key)
{
    /* Fibonacci hashing spreads both counters and aligned addresses. */
    return (key * 0x9e3779b97f4a7c15ULL) >> (64 - __builtin_ctzll(map->capacity));
}

static struct idmap_slot *slot_for(const struct idmap *map, uint64_t key)
{
    size_t i = home_of(map, key);
    while (map->slots[i].value && map->slots[i].key != key)
        i = (i + 1) & (map->capacity - 1);
    return &map->slots[i];
}

static bool grow(struct idmap *map)
{
    struct idmap larger = {.count = map->count, .capacity = map->capacity ? map->capacity * 2 : 16};
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].value)
            *slot_for(&larger, map->slots[i].key) = map->slots[i];
    free(map->slots);
    *map = larger;
    return true;
}

void *idmap_get(const struct idmap *map, uint64_t key)
{
    return map->count ? slot_for(map, key)->value : NULL;
}

void idmap_prefetch(const struct idmap *map, uint64_t key)
{
    if (map->count)
        __builtin_prefetch(&map->slots[home_of(map, key)]);
}

bool idmap_put(struct idmap *map, uint64_t key, void *value)
{
    if (map->count * 2 >= map->capacity && !grow(map))
        return false;
    struct idmap_slot *slot = slot_for(map, key);
    map->count += slot->value == NULL;
    *slot = (struct idmap_slot){key, value};
    return true;
}

void *idmap_remove(struct idmap *map, uint64_t key)
{
    void *value = idmap_get(map, key);
    if (!value)
        return NULL;
    /* Later entries of the same probe run move up, so that no search stops at the hole. */
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(slot_for(map, key) - map->slots);
    for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
        if (((i - home_of(map, map->slots[i].key)) & mask) >= ((i - hole) & mask)) {
            map->slots[hole] = map->slots[i];
            hole = i;
        }
    }
    map->slots[hole].value = NULL;
    map->count--;
    return value;
}

void *idmap_next(const struct idmap *map, size_t *position)
{
    while (*position < map->capacity) {
        void *value = map->slots[(*position)++].value;
        if (value)
            return value;
    }
    return NULL;
}

void idmap_free(struct idmap *map)
{
    free(map->slots);
    *map = (struct idmap){0};
}
