/* The ways of making a buffer. */
#include "base/cursor.h"
#include "probe/core.h"
#include "probe/xrt/contents.h"
#include "probe/xrt/frames.h"
#include "probe/xrt/log.h"
#include "probe/xrt/memory.h"
#include "probe/xrt/observers.h"
#include "probe/xrt/transfers.h"

enum {
    /* Cacheable, kernel, SVM, host-only and peer-to-peer buffers have no second copy. */
    SHARED_MEMORY_FLAGS = 1 << 24 | 1 << 25 | 1 << 27 | 1 << 29 | 1 << 30,
    BYTES_PER_WEIGHT = 64 << 10,
};

/* A C handle's buffer lives on in its sub-buffers, so it is watched like a C++ one. */
static struct object *add_buffer(struct handle made, uint64_t size)
{
    struct handle held = {0};
    word unused;
    if (!made.control && xrt->edge->try_call(xrt->helpers[XRT_BUFFER_FROM_HANDLE],
                                             WORDS((word)&held, (word)made.impl), &unused))
        made = held;
    struct object *buffer = object_add(EVENT_BUFFER, made, 1 + size / BYTES_PER_WEIGHT);
    xrt->edge->release(held);
    return buffer;
}

static void log_buffer(const struct call *call, struct object *buffer, enum buffer_mode form,
                       uint64_t owner, const struct object *parent)
{
    struct memory *memory = buffer->buffer.memory;
    if (owner) {
        memory->copier = object_by_id(owner)->copier;
        memory->group = call->group;
    }
    bool is_shared = form != BUFFER_PLAIN || (call->flags & SHARED_MEMORY_FLAGS);
    buffer->buffer.is_shared =
        parent ? parent->buffer.is_shared : is_shared && memory->host && !xrt->read_software_device;

    struct event event = event_of(call, EVENT_BUFFER, buffer->id);
    event.other = parent ? parent->id : memory->id == buffer->id ? 0 : memory->id;
    event.offset = buffer->buffer.range.start - (parent ? parent->buffer.range.start : 0);
    event.size = range_size(buffer->buffer.range);
    event.value = owner;
    event.mode = form | (buffer->buffer.is_shared ? BUFFER_IS_SHARED : 0) |
                 (memory->host ? 0 : BUFFER_IS_UNMAPPED);
    uint8_t tail[12];
    put_uint(put_uint(tail, call->flags, 8), call->group, 4);
    log_event(event, tail, sizeof tail);
}

/* A buffer whose memory comes from XRT. */
static struct object *add_own_buffer(const struct call *call, enum buffer_mode form, uint64_t owner)
{
    uint64_t size = xrt_ask(XRT_BUFFER_SIZE, call->made);
    struct object *buffer = add_buffer(call->made, size);
    uint8_t *host = (uint8_t *)xrt_ask(XRT_BUFFER_MAP, call->made);
    struct memory *memory = buffer ? memory_add(buffer->id, host, size) : NULL;
    if (!memory)
        return NULL;
    buffer_view(buffer, memory, range_at(0, size));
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
static struct memory *memory_for_user(uint8_t *host, uint64_t size)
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
    struct object *buffer = add_buffer(call->made, call->size);
    struct memory *memory = buffer ? memory_for_user(host, call->size) : NULL;
    if (!memory)
        return;
    buffer_view(buffer, memory, range_at((uint64_t)(host - memory->host), call->size));
    if (memory->view_count > 1)
        contents_take_aliased(memory, buffer->buffer.range);
    log_buffer(call, buffer, call->hook->mode, owner_id(call), NULL);
}

const struct observer makes_buffer = {.after = after_making_buffer};

static void after_making_sub_buffer(struct call *call)
{
    const struct object *parent = object_used(call, call->other, EVENT_BUFFER);
    struct object *buffer = parent ? add_buffer(call->made, 0) : NULL;
    if (!buffer)
        return;
    buffer_view(buffer, parent->buffer.memory, buffer_range(parent, call->offset, call->size));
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

/* From here on, a scalar argument may be an address in this buffer. Where buffers share an
 * address, the program most likely means the one that it asked about last. */
static void after_getting_address(struct call *call)
{
    struct object *object = object_find(call->self, EVENT_BUFFER);
    if (!object)
        return;
    object->buffer.address = call->result;
    log_require(spans_set(&registry.device_ranges,
                          range_at(call->result, range_size(object->buffer.range)), &object->id));
    if (!object->buffer.gave_address)
        log_event(event_of(call, EVENT_ADDRESS, object->id), NULL, 0);
    object->buffer.gave_address = true;
}

const struct observer gets_address = {.after = after_getting_address};
