/* Reads the device's copy of a buffer without touching the program's, which a sync would replace.
 */
#pragma once

#include "probe/xrt/objects.h"

/* Learns whether the device has an engine that copies between buffers. */
void device_bytes_prepare(struct object *device, struct handle handle);

/* `range` is in the buffer's memory, which the caller keeps mapped. False if there is no way. */
bool device_bytes_read(const struct object *buffer, struct range range, uint8_t *out);
