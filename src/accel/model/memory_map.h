/* A value for each byte of each memory, kept as spans. Set `value_size`; the rest starts zeroed. */
#pragma once

#include "accel/model/model.h"
#include "base/containers/spans.h"

struct memory_map {
    size_t value_size;
    struct idmap memories;
};

const struct spans *memory_map_of(struct memory_map *map, uint64_t memory);
/* A NULL value clears the range. */
void memory_map_set(struct memory_map *map, uint64_t memory, struct range range, const void *value);

/* Makes `range` of one memory hold what `source_start` onward holds in another, even if they
 * overlap. `shift`, if given, adjusts each value for the distance that it has moved. */
void memory_map_copy(struct memory_map *map, uint64_t memory, struct range range,
                     const struct spans *source, uint64_t source_start,
                     void (*shift)(void *value, uint64_t distance));

void memory_map_forget(struct memory_map *map, uint64_t memory);
void memory_map_free(struct memory_map *map);

/* The memory that a step's event falls in. */
static inline uint64_t memory_of(const struct step *step)
{
    return step->object->memory->id;
}
