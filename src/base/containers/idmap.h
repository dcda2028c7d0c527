/* A hash map from 64-bit keys to non-null pointers, which it does not own. Zeroed is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct idmap {
    struct idmap_slot *slots;
    size_t count, capacity;
};

void *idmap_get(const struct idmap *map, uint64_t key);
/* In a large map, a search is mostly a wait for memory. This starts that wait early. */
void idmap_prefetch(const struct idmap *map, uint64_t key);
/* Adds or replaces. False when out of memory. */
bool idmap_put(struct idmap *map, uint64_t key, void *value);
/* Returns the value that the key had, or NULL. */
void *idmap_remove(struct idmap *map, uint64_t key);
/* Visits the values in no order: start with *position = 0, stop at NULL. */
void *idmap_next(const struct idmap *map, size_t *position);
void idmap_free(struct idmap *map);
