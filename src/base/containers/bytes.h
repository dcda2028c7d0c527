/* A growing run of bytes. Running out of memory sets `failed` for good and drops later appends, so
 * a writer may build a whole object and check once. Zeroed is empty. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

struct bytes {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
};

/* Adds `size` uninitialised bytes and returns them, or NULL. */
uint8_t *bytes_extend(struct bytes *bytes, size_t size);
void bytes_append(struct bytes *bytes, const void *data, size_t size);
/* A little-endian integer of `size` bytes, at most 8. */
void bytes_append_uint(struct bytes *bytes, uint64_t value, size_t size);
void bytes_append_varint(struct bytes *bytes, uint64_t value);
/* With its NUL. */
void bytes_append_text(struct bytes *bytes, const char *text);
/* Leaves a NUL after the text, not counted in `size`. */
PRINTF_LIKE(2) void bytes_format(struct bytes *bytes, const char *format, ...);
void bytes_free(struct bytes *bytes);
