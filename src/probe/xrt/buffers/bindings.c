#include "probe/xrt/buffers/bindings.h"

#include "probe/core/core.h"
#include "probe/xrt/buffers/memory.h"
#include "probe/xrt/log.h"
#include "probe/xrt/runs/packets.h"

#include <stdlib.h>

enum {
    LARGEST_INSTRUCTIONS = 16 << 20,
};

bool bindings_add(struct flight *flight, uint64_t id, uint64_t kernel, uint32_t argument)
{
    struct object *buffer = id ? object_by_id(id) : NULL;
    if (!buffer)
        return false;
    if (flight->binding_count == flight->capacity) {
        size_t capacity = 2 * flight->capacity + 4;
        struct bound_buffer *bindings = reallocarray(flight->bindings, capacity, sizeof *bindings);
        if (!bindings)
            return xrt_require(false);
        flight->bindings = bindings;
        flight->capacity = capacity;
    }
    flight->bindings[flight->binding_count++] = (struct bound_buffer){
        id, kernel, argument, .is_repeat = buffer->buffer.listed_in == flight->number};
    buffer->buffer.listed_in = flight->number;
    flight->has_shared_memory |= is_shared(buffer->buffer.memory);
    return true;
}

void bindings_list(struct flight *flight, struct object *work)
{
    struct ids runs = runs_of(work);
    flight->has_shared_memory = false;
    for (size_t i = 0; i < runs.count; i++) {
        const struct object *run = work->kind == EVENT_RUN ? work : object_by_id(runs.items[i]);
        if (!run)
            continue;
        for (uint32_t argument = 0; argument < run->work.members.count; argument++)
            bindings_add(flight, run->work.members.items[argument], run->work.kernel, argument);
        bindings_add(flight, run->work.scratchpad, run->work.kernel, MAX_ARGUMENTS);
        if (run->work.gave_packet)
            probe_gap("a run was started after xrt::run::get_ert_packet; changes that the program "
                      "made to the packet are not recorded");
    }
}

void bindings_follow_pointers(struct flight *flight, size_t position)
{
    const struct bound_buffer holder = flight->bindings[position];
    const struct buffer *buffer = &object_by_id(holder.buffer)->buffer;
    struct range rest = buffer->reach;
    for (struct span piece; spans_next(&buffer->memory->pointers, &rest, &piece);)
        if (piece.value)
            bindings_add(flight, *(const uint64_t *)piece.value, holder.kernel, MAX_ARGUMENTS);
}

/* The argument that is named for them; else one in the NPU's memory for instructions. */
static struct object *instructions_of(const struct object *run)
{
    const struct object *kernel = object_by_id(run->work.kernel);
    const struct ids *arguments = &run->work.members;
    size_t named = kernel ? kernel->kernel.instructions : 0;
    if (named)
        return named <= arguments->count ? object_by_id(arguments->items[named - 1]) : NULL;
    for (size_t i = 0; registry.has_cacheable_memory && i < arguments->count; i++) {
        struct object *buffer = object_by_id(arguments->items[i]);
        if (buffer && buffer->buffer.memory->is_cacheable)
            return buffer;
    }
    return NULL;
}

/* 0 if they cannot be read. */
static uint64_t checksum_of_instructions(struct object *object)
{
    struct buffer *buffer = &object->buffer;
    const struct memory *memory = buffer->memory;
    struct handle held;
    if (buffer->checksum_at != memory->host_changes + 1 &&
        range_size(buffer->reach) <= LARGEST_INSTRUCTIONS &&
        buffer_hold(object, buffer->reach, &held)) {
        buffer->checksum =
            checksum_of(memory->host + buffer->reach.start, range_size(buffer->reach));
        buffer->checksum_at = memory->host_changes + 1;
        xrt->edge->release(held);
    }
    return buffer->checksum;
}

size_t bindings_name_instructions(struct object *work, uint8_t *tail)
{
    struct ids runs = runs_of(work);
    size_t count = 0;
    for (size_t i = 0; i < runs.count && count < MOST_INSTRUCTIONS_ENTRIES; i++) {
        const struct object *run = work->kind == EVENT_RUN ? work : object_by_id(runs.items[i]);
        struct object *buffer = run ? instructions_of(run) : NULL;
        uint64_t checksum = buffer ? checksum_of_instructions(buffer) : 0;
        if (checksum)
            put_uint(put_uint(tail + count++ * INSTRUCTIONS_ENTRY_SIZE, i, 4), checksum, 8);
    }
    return count * INSTRUCTIONS_ENTRY_SIZE;
}
