/* Reads the device's copy of a buffer without touching the program's, which a sync would replace.
 */
#pragma once

#include "probe/xrt/objects.h"

/* Learns whether the device has an engine that copies between buffers. */
void device_bytes_prepare(struct object *device, struct handle handle);

/* In these, `range` is in the buffer's memory, which the caller keeps mapped. */

/* The bytes, in `scratch` or elsewhere; NULL if there is no way to them. */
const uint8_t *device_bytes_read(const struct object *buffer, struct range range, uint8_t *scratch);

/* Whether the processor's cache can hold older bytes of the memory than the device has written. */
static inline bool needs_eviction(const struct memory *memory)
{
    return is_shared(memory) && !xrt->read_software_device;
}

/* Drops such bytes from the cache, which the processor is free to do at any time. */
void device_bytes_evict(const struct object *buffer, struct range range);
