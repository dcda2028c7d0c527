/* What the probe reads of DAOS's structures, which are the same in versions 2.2 to 2.8. Handles are
 * words, and an object id passed by value is two: the low half, then the high. */
#pragma once

#include <stdint.h>

struct object_id {
    uint64_t low, high;
};

struct buffer {
    void *data;
    uint64_t capacity, size;
};

struct buffer_list {
    uint32_t count, filled_count;
    const struct buffer *buffers;
};

struct extent {
    uint64_t start, count;
};

/* A DFS file's list has only the first two fields. */
struct extent_list {
    uint64_t count;
    const struct extent *extents;
    uint64_t cells_missing, cells_read; /* set only for an array of bytes */
};

/* One value under an attribute key. */
struct value_access {
    struct buffer key;
    uint32_t type;
    uint64_t record_size, flags;
    uint32_t extent_count;
    const struct extent *extents;
};

enum {
    VALUE_SINGLE = 1,
};

/* The starts of the handles that processes pass to each other. */
struct shared_pool {
    uint32_t magic, version;
    uint64_t uuid[2];
};

struct shared_array {
    uint32_t magic, mode;
    struct object_id id;
    uint64_t cell_size, chunk_size;
};

#define SHARED_POOL_MAGIC 0x16da0386U
#define SHARED_ARRAY_MAGIC 0xdaca0387U

static inline uint64_t buffer_list_size(const struct buffer_list *list)
{
    uint64_t size = 0;
    for (uint32_t i = 0; list && list->buffers && i < list->count; i++)
        size += list->buffers[i].size;
    return size;
}

static inline uint64_t extents_size(const struct extent extents[], uint64_t count)
{
    uint64_t size = 0;
    for (uint64_t i = 0; extents && i < count; i++)
        size += extents[i].count;
    return size;
}

static inline uint64_t extent_list_start(const struct extent_list *list)
{
    return list && list->extents && list->count > 0 ? list->extents->start : 0;
}
