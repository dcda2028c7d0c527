#include "probe/xrt/buffers/device_bytes.h"

#include "arch/arch.h"

enum {
    INFO_COPY_ENGINE = 4, /* xrt::info::device::m2m */
};

void device_bytes_prepare(struct object *device, struct handle handle)
{
    device->copier = xrt->edge->device_flag(xrt->helpers[XRT_DEVICE_INFO], handle, INFO_COPY_ENGINE)
                         ? device->legacy_handle
                         : NULL;
}

static bool ask(enum xrt_helper helper, const word arguments[CALL_WORDS])
{
    word unused;
    return xrt->edge->try_call(xrt->helpers[helper], arguments, &unused);
}

/* Without a copy engine, XRT would copy by way of the source's mapping. */
static bool read_through_scratch(const struct memory *memory, struct handle source,
                                 struct range within, uint8_t *out)
{
    struct handle scratch = {0};
    uint64_t size = range_size(within);
    bool is_read =
        memory->copier &&
        ask(XRT_BUFFER_NEW, WORDS((word)&scratch, (word)memory->copier, size, 0, memory->group)) &&
        ask(XRT_BUFFER_COPY, WORDS((word)&scratch, (word)&source, size, within.start, 0)) &&
        ask(XRT_BUFFER_SYNC, WORDS((word)&scratch, SYNC_FROM_DEVICE, size, 0)) &&
        ask(XRT_BUFFER_READ, WORDS((word)&scratch, (word)out, size, 0));
    xrt->edge->release(scratch);
    return is_read;
}

/* XRT takes ranges from the start of a buffer, so a sub-buffer's outermost parent serves. */
static struct handle hold_base(const struct object *buffer, struct range *range)
{
    const struct object *base = object_by_id(buffer->buffer.base) ?: buffer;
    *range = range_at(range->start - base->buffer.range.start, range_size(*range));
    return xrt->edge->hold(base->watched);
}

void device_bytes_evict(const struct object *buffer, struct range range)
{
    if (!needs_eviction(buffer->buffer.memory) || range_is_empty(range))
        return;
    if (evict_from_cache(buffer->buffer.memory->host + range.start, range_size(range)))
        return;
    struct handle held = hold_base(buffer, &range);
    if (held.impl)
        ask(XRT_BUFFER_SYNC, WORDS((word)&held, SYNC_FROM_DEVICE, range_size(range), range.start));
    xrt->edge->release(held);
}

const uint8_t *device_bytes_read(const struct object *buffer, struct range range, uint8_t *storage)
{
    const struct memory *memory = buffer->buffer.memory;
    if (memory->device) {
        device_bytes_evict(buffer, range);
        return memory->device + range.start;
    }
    struct handle held = hold_base(buffer, &range);
    bool is_read =
        held.impl && (memory->host ? read_through_scratch(memory, held, range, storage)
                                   : ask(XRT_BUFFER_READ, WORDS((word)&held, (word)storage,
                                                                range_size(range), range.start)));
    xrt->edge->release(held);
    return is_read ? storage : NULL;
}
