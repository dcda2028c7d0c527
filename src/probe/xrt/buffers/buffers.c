/* The ways of making a buffer. */
#include "base/cursor.h"
#include "probe/core/core.h"
#include "probe/xrt/buffers/addresses.h"
#include "probe/xrt/buffers/contents.h"
#include "probe/xrt/buffers/memory.h"
#include "probe/xrt/buffers/transfers.h"
#include "probe/xrt/lifetime.h"
#include "probe/xrt/log.h"
#include "probe/xrt/observers.h"
#include "probe/xrt/runs/flights.h"

enum {
    /* Kernel, SVM, host-only and peer-to-peer buffers have no second copy. */
    SHARED_MEMORY_FLAGS = 1 << 25 | 1 << 27 | HOST_ONLY_FLAG | 1 << 30,
};

/* A C handle's buffer lives on in its sub-buffers, so it is watched like a C++ one. */
static struct object *add_buffer(struct handle made)
{
    struct handle held = {0};
    word unused;
    if (!made.control && xrt->edge->try_call(xrt->helpers[XRT_BUFFER_FROM_HANDLE],
                                             WORDS((word)&held, (word)made.impl), &unused))
        made = held;
    struct object *buffer = object_add(EVENT_BUFFER, made, 1);
    xrt->edge->release(held);
    return buffer;
}

static void describe_memory(struct memory *memory, const struct call *call, enum buffer_mode form,
                            uint64_t owner_id)
{
    const struct object *owner = object_by_id(owner_id);
    bool is_plain = form == BUFFER_PLAIN;
    memory->copier = owner ? owner->copier : NULL;
    memory->group = call->group;
    memory->is_cacheable = is_plain && (call->flags & CACHEABLE_FLAG) && owner && !owner->is_card;
    registry.has_cacheable_memory |= memory->is_cacheable;
    if (memory->host && xrt->read_software_device)
        memory->device = xrt->read_software_device(memory->host, memory->size);
    else if (!is_plain || memory->is_cacheable || (call->flags & SHARED_MEMORY_FLAGS))
        memory->device = memory->host;
    /* The kernel clears the pages that it gives, but the NPU's heap is used again as it is. */
    memory->starts_blank = memory->device && !memory->is_cacheable && !memory->is_user_memory &&
                           (is_plain || form == BUFFER_EXTENDED);
}

static void log_buffer(const struct call *call, struct object *buffer, enum buffer_mode form,
                       uint64_t owner, const struct object *parent)
{
    const struct memory *memory = buffer->buffer.memory;
    bool is_displaced = buffer->buffer.reach.start != buffer->buffer.range.start;
    struct event event = event_of(call, EVENT_BUFFER, buffer->id);
    event.other = parent ? parent->id : memory->id == buffer->id ? 0 : memory->id;
    event.offset = buffer->buffer.range.start - (parent ? parent->buffer.range.start : 0);
    event.size = range_size(buffer->buffer.range);
    event.value = owner;
    event.mode = form | (is_shared(memory) ? BUFFER_IS_SHARED : 0) |
                 (memory->host ? 0 : BUFFER_IS_UNMAPPED) | (is_displaced ? BUFFER_IS_DISPLACED : 0);
    uint8_t tail[20], *end = put_uint(put_uint(tail, call->flags, 8), call->group, 4);
    if (is_displaced)
        end = put_uint(end, buffer->buffer.reach.start, 8);
    log_event(event, tail, (size_t)(end - tail));
}

/* A buffer whose memory comes from XRT. */
static struct object *add_own_buffer(const struct call *call, enum buffer_mode form, uint64_t owner)
{
    uint64_t size = xrt_ask(XRT_BUFFER_SIZE, call->made);
    objects_make_room(size);
    struct object *buffer = add_buffer(call->made);
    uint8_t *host = (uint8_t *)xrt_ask(XRT_BUFFER_MAP, call->made);
    struct memory *memory = buffer ? memory_add(buffer->id, host, size) : NULL;
    if (!memory)
        return NULL;
    buffer_view(buffer, memory, range_at(0, size));
    object_link(buffer, &registry.holders);
    describe_memory(memory, call, form, owner);
    log_buffer(call, buffer, form, owner, NULL);
    contents_take_initial(memory);
    return buffer;
}

static bool overlaps_known_memory(const uint8_t *host, uint64_t size)
{
    struct range rest = range_at((uintptr_t)host, size);
    for (struct span piece; spans_next(&registry.host_ranges, &rest, &piece);)
        if (piece.value)
            return true;
    return false;
}

/* The program's memory may lie within another buffer's, as when it aliases a scratchpad. */
static struct memory *memory_for_user(const struct call *call, uint8_t *host, uint64_t size)
{
    if (overlaps_known_memory(host, size))
        objects_bury_dead();
    struct memory *memory = memory_at(host);
    if (memory && fits_within((uint64_t)(host - memory->host), size, memory->size))
        return memory;
    if (overlaps_known_memory(host, size))
        probe_gap("the memory of two buffers overlaps in part; a replay gives each its own");

    memory = memory_add(++registry.last_id, host, size);
    if (!memory)
        return NULL;
    memory->is_user_memory = true;
    describe_memory(memory, call, call->hook->mode, owner_id(call));
    log_event((struct event){.kind = EVENT_USER_MEMORY, .object = memory->id, .size = size}, NULL,
              0);
    contents_take_initial(memory);
    return memory;
}

static void after_making_buffer(struct call *call)
{
    if (!call->data) {
        add_own_buffer(call, call->hook->mode, owner_id(call));
        return;
    }
    uint8_t *host = (uint8_t *)call->data;
    objects_make_room(call->size);
    struct object *buffer = add_buffer(call->made);
    struct memory *memory = buffer ? memory_for_user(call, host, call->size) : NULL;
    if (!memory)
        return;
    object_link(buffer, &registry.holders);
    buffer_view(buffer, memory, range_at((uint64_t)(host - memory->host), call->size));
    if (memory->view_count > 1)
        contents_take_aliased(memory, buffer->buffer.range);
    log_buffer(call, buffer, call->hook->mode, owner_id(call), NULL);
}

const struct observer makes_buffer = {.after = after_making_buffer};

/* XRT counts a sub-buffer's offset from its outermost parent for the device, and from its own
 * parent for the host. */
static void find_reach(const struct call *call, struct buffer *buffer)
{
    const struct object *base = object_by_id(buffer->base);
    struct handle held = base ? xrt->edge->hold(base->watched) : (struct handle){0};
    uint64_t origin = held.impl ? xrt_ask(XRT_BUFFER_ADDRESS, held) : 0;
    uint64_t address = xrt_ask(XRT_BUFFER_ADDRESS, call->made), size = range_size(buffer->range);
    if (held.impl && address && fits_within(address - origin, size, range_size(base->buffer.range)))
        buffer->reach = range_at(base->buffer.range.start + address - origin, size);
    xrt->edge->release(held);
}

static void after_making_sub_buffer(struct call *call)
{
    const struct object *parent = object_used(call, call->other, EVENT_BUFFER);
    struct object *buffer = parent ? add_buffer(call->made) : NULL;
    if (!buffer)
        return;
    buffer_view(buffer, parent->buffer.memory, buffer_range(parent, call->offset, call->size));
    object_link(buffer, &parent->buffer.memory->sub_buffers);
    buffer->buffer.base = parent->buffer.base;
    find_reach(call, &buffer->buffer);
    log_buffer(call, buffer, BUFFER_SUB, 0, parent);
}

const struct observer makes_sub_buffer = {.after = after_making_sub_buffer};

static void after_importing(struct call *call)
{
    probe_gap("a buffer was imported; what its other users wrote to it is not recorded");
    add_own_buffer(call, BUFFER_IMPORTED, owner_id(call));
}

const struct observer imports_buffer = {.after = after_importing};

static void before_getting_scratchpad(struct call *call)
{
    const struct object *run = object_find(call->self, EVENT_RUN);
    struct object *buffer = run ? object_by_id(run->work.scratchpad) : NULL;
    if (buffer)
        transfer_prepare_download(buffer, buffer->buffer.range);
}

/* XRT syncs the scratchpad from the device each time that it hands it out. */
static void after_getting_scratchpad(struct call *call)
{
    struct object *run = object_used(call, call->self, EVENT_RUN);
    struct object *buffer = object_find(call->made, EVENT_BUFFER);
    if (run && !buffer && (buffer = add_own_buffer(call, BUFFER_SCRATCHPAD, run->id))) {
        run->work.scratchpad = buffer->id;
        frame_bind_late(run, buffer);
    }
    if (buffer)
        transfer_log_sync(call, buffer, SYNC_FROM_DEVICE, buffer->buffer.range);
}

const struct observer gets_scratchpad = {before_getting_scratchpad,
                                         .after = after_getting_scratchpad};

static void after_getting_address(struct call *call)
{
    struct object *object = object_find(call->self, EVENT_BUFFER);
    if (!object)
        return;
    if (!object->buffer.gave_address)
        log_event(event_of(call, EVENT_ADDRESS, object->id), NULL, 0);
    addresses_add(object, call->result);
}

const struct observer gets_address = {.after = after_getting_address};
