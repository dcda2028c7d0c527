#include "probe/xrt/buffers/memory.h"

#include "probe/xrt/buffers/mapped.h"
#include "probe/xrt/log.h"

#include <stdlib.h>

struct memory *memory_add(uint64_t id, uint8_t *host, uint64_t size)
{
    struct memory *memory = calloc(1, sizeof *memory);
    if (!xrt_require(memory && idmap_put(&registry.memories, id, memory))) {
        free(memory);
        return NULL;
    }
    *memory = (struct memory){.id = id,
                              .size = size,
                              .host = host,
                              .states.value_size = 1,
                              .exposed.value_size = 1,
                              .watched.value_size = 1,
                              .pointers.value_size = sizeof(uint64_t)};
    registry.memory_bytes += size;
    if (host)
        xrt_require(spans_set(&registry.host_ranges, range_at((uintptr_t)host, size), &id));
    return memory;
}

struct memory *memory_at(const void *host)
{
    struct range address = range_at((uintptr_t)host, 1);
    struct span found;
    if (!spans_next(&registry.host_ranges, &address, &found) || !found.value)
        return NULL;
    return idmap_get(&registry.memories, *(const uint64_t *)found.value);
}

void forget_range(struct spans *ranges, struct range rest, uint64_t id)
{
    for (struct span piece; spans_next(ranges, &rest, &piece);)
        if (piece.value && *(const uint64_t *)piece.value == id)
            xrt_require(spans_set(ranges, piece.range, NULL));
}

static void log_death(uint64_t id)
{
    log_event((struct event){.kind = EVENT_DESTROY, .object = id}, NULL, 0);
}

static void memory_bury(struct memory *memory)
{
    log_death(memory->id);
    registry.memory_bytes -= memory->size;
    if (memory->host)
        forget_range(&registry.host_ranges, range_at((uintptr_t)memory->host, memory->size),
                     memory->id);
    shadow_free(&memory->shadow);
    shadow_free(&memory->device_shadow);
    idmap_remove(&registry.memories, memory->id);
    spans_free(&memory->states);
    spans_free(&memory->exposed);
    spans_free(&memory->watched);
    spans_free(&memory->pointers);
    free(memory);
}

void buffer_view(struct object *buffer, struct memory *memory, struct range range)
{
    buffer->buffer.memory = memory;
    buffer->buffer.range = buffer->buffer.reach = range;
    buffer->buffer.base = buffer->id;
    memory->view_count++;
}

static void unlink_busy(struct buffer *buffer)
{
    *buffer->busy_link = buffer->next_busy;
    if (buffer->next_busy)
        buffer->next_busy->buffer.busy_link = buffer->busy_link;
}

void buffer_bury(struct object *object)
{
    struct buffer *buffer = &object->buffer;
    if (!buffer->memory)
        return;
    if (buffer->busy_count)
        unlink_busy(buffer);
    if (object->id != buffer->memory->id)
        log_death(object->id);
    if (--buffer->memory->view_count == 0)
        memory_bury(buffer->memory);
}

struct range buffer_range(const struct object *buffer, uint64_t offset, uint64_t size)
{
    uint64_t limit = buffer->buffer.memory->size, start = buffer->buffer.range.start;
    start += min_u64(offset, limit - start);
    return range_at(start, min_u64(size, limit - start));
}

/* The driver pins user memory, so a program may unmap it and still run on it. */
bool buffer_hold(const struct object *buffer, struct range range, struct handle *held)
{
    const struct memory *memory = buffer->buffer.memory;
    const struct object *keeper =
        memory->is_user_memory || buffer->id == memory->id ? buffer : object_by_id(memory->id);
    if (!keeper || !memory->host ||
        (memory->is_user_memory && !is_mapped(memory->host + range.start, range_size(range))))
        return false;
    *held = xrt->edge->hold(keeper->watched);
    return held->impl;
}

struct event buffer_event(const struct object *buffer, enum event_kind kind, struct range range,
                          uint64_t mode)
{
    if (range.start < buffer->buffer.range.start)
        buffer = object_by_id(buffer->buffer.base) ?: buffer;
    return (struct event){.kind = kind,
                          .object = buffer->id,
                          .offset = range.start - buffer->buffer.range.start,
                          .size = range_size(range),
                          .mode = mode};
}

void memory_watch(struct memory *memory, struct range range)
{
    xrt_require(spans_set(&memory->watched, range, &(bool){true}));
}

struct range memory_watched_part(const struct memory *memory, struct range rest)
{
    struct range part = {0};
    for (struct span piece; memory->watched.root && spans_next(&memory->watched, &rest, &piece);)
        if (piece.value)
            part = (struct range){part.end ? part.start : piece.range.start, piece.range.end};
    return part;
}

void buffer_enter_flight(struct object *object)
{
    struct buffer *buffer = &object->buffer;
    if (buffer->busy_count++)
        return;
    buffer->busy_link = &buffer->memory->busy_views;
    buffer->next_busy = buffer->memory->busy_views;
    if (buffer->next_busy)
        buffer->next_busy->buffer.busy_link = &buffer->next_busy;
    buffer->memory->busy_views = object;
}

void buffer_leave_flight(struct object *object)
{
    if (--object->buffer.busy_count == 0)
        unlink_busy(&object->buffer);
}

bool memory_is_busy(const struct memory *memory, struct range range)
{
    for (const struct object *view = memory->busy_views; view; view = view->buffer.next_busy)
        if (!range_is_empty(range_overlap(view->buffer.reach, range)))
            return true;
    return false;
}

bool memory_next_piece(const struct memory *memory, struct range *rest, struct range *piece,
                       bool *is_busy)
{
    if (range_is_empty(*rest))
        return false;
    uint64_t busy_until = rest->start, free_until = rest->end;
    for (const struct object *view = memory->busy_views; view; view = view->buffer.next_busy) {
        struct range busy = range_overlap(view->buffer.reach, *rest);
        if (range_is_empty(busy))
            continue;
        if (busy.start == rest->start)
            busy_until = max_u64(busy_until, busy.end);
        free_until = min_u64(free_until, busy.start);
    }
    *is_busy = busy_until > rest->start;
    *piece = (struct range){rest->start, *is_busy ? busy_until : free_until};
    rest->start = piece->end;
    return true;
}

bool buffer_each_free_part(struct object *buffer, struct range rest,
                           void (*act)(struct object *buffer, struct range range))
{
    struct handle held = {0};
    if (buffer->buffer.memory->host && !buffer_hold(buffer, rest, &held))
        return false;
    bool is_busy, is_complete = true;
    for (struct range piece; memory_next_piece(buffer->buffer.memory, &rest, &piece, &is_busy);) {
        if (!is_busy)
            act(buffer, piece);
        is_complete &= !is_busy;
    }
    xrt->edge->release(held);
    return is_complete;
}
