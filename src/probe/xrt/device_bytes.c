#include "probe/xrt/device_bytes.h"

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

static bool read_held(const struct buffer *buffer, struct handle held, struct range range,
                      uint8_t *out)
{
    const struct memory *memory = buffer->memory;
    struct range within = range_at(range.start - buffer->range.start, range_size(range));
    if (!memory->host)
        return ask(XRT_BUFFER_READ,
                   WORDS((word)&held, (word)out, range_size(within), within.start));
    if (!buffer->is_shared)
        return read_through_scratch(memory, held, within, out);
    /* Such a buffer has one copy, and a sync only makes the processor's cache agree with it. */
    return ask(XRT_BUFFER_SYNC,
               WORDS((word)&held, SYNC_FROM_DEVICE, range_size(within), within.start)) &&
           memcpy(out, memory->host + range.start, range_size(range));
}

bool device_bytes_read(const struct object *object, struct range range, uint8_t *out)
{
    const struct memory *memory = object->buffer.memory;
    if (xrt->read_software_device && memory->host)
        return xrt->read_software_device(memory->host + range.start, range_size(range), out);
    struct handle held = xrt->edge->hold(object->watched);
    bool is_read = held.impl && read_held(&object->buffer, held, range, out);
    xrt->edge->release(held);
    return is_read;
}
