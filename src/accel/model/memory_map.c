#include "accel/model/memory_map.h"

#include "base/app/alloc.h"

#include <stdlib.h>

static struct spans *spans_of(struct memory_map *map, uint64_t memory)
{
    struct spans *spans = idmap_get(&map->memories, memory);
    if (!spans) {
        spans = xcalloc(1, sizeof *spans);
        spans->value_size = map->value_size;
        require_memory(idmap_put(&map->memories, memory, spans));
    }
    return spans;
}

const struct spans *memory_map_of(struct memory_map *map, uint64_t memory)
{
    return spans_of(map, memory);
}

void memory_map_set(struct memory_map *map, uint64_t memory, struct range range, const void *value)
{
    require_memory(spans_set(spans_of(map, memory), range, value));
}

void memory_map_copy(struct memory_map *map, uint64_t memory, struct range range,
                     const struct spans *source, uint64_t source_start,
                     void (*shift)(void *value, uint64_t distance))
{
    uint64_t distance = range.start - source_start;
    struct spans moved = {.value_size = map->value_size};
    void *value = xcalloc(1, map->value_size);
    struct range rest = range_at(source_start, range_size(range));
    for (struct span piece; spans_next(source, &rest, &piece);) {
        if (!piece.value)
            continue;
        memcpy(value, piece.value, map->value_size);
        if (shift)
            shift(value, distance);
        require_memory(spans_set(
            &moved, range_at(piece.range.start + distance, range_size(piece.range)), value));
    }
    for (struct span piece; spans_next(&moved, &range, &piece);)
        memory_map_set(map, memory, piece.range, piece.value);
    spans_free(&moved);
    free(value);
}

static void free_spans(struct spans *spans)
{
    if (spans)
        spans_free(spans);
    free(spans);
}

void memory_map_forget(struct memory_map *map, uint64_t memory)
{
    free_spans(idmap_remove(&map->memories, memory));
}

void memory_map_free(struct memory_map *map)
{
    size_t position = 0;
    for (struct spans *spans; (spans = idmap_next(&map->memories, &position));)
        free_spans(spans);
    idmap_free(&map->memories);
}
