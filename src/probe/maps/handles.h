/* A map from open handles to what they stand for, without locks. Its memory grows with the handles
 * that are open at once. Zeroed is empty. */
#pragma once

#include <stdint.h>

struct handle_map {
    struct handle_slot *_Atomic buckets[1 << 12];
};

/* NULL if the handle is not there. 0 never is. */
void *handle_get(struct handle_map *map, uint64_t handle);
void handle_put(struct handle_map *map, uint64_t handle, void *value);
void handle_remove(struct handle_map *map, uint64_t handle);
