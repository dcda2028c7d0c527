#include "base/containers/bytes.h"

#include "base/cursor.h"
#include "base/range.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static bool make_room(struct bytes *bytes, size_t size)
{
    if (bytes->data && size <= bytes->capacity - bytes->size)
        return true;
    if (!fits_within(bytes->size, size, PTRDIFF_MAX))
        return false;
    size_t capacity = max_u64(max_u64(bytes->size + size, bytes->capacity * 2), 64);
    uint8_t *data = realloc(bytes->data, capacity);
    if (!data)
        return false;
    bytes->data = data;
    bytes->capacity = capacity;
    return true;
}

uint8_t *bytes_extend(struct bytes *bytes, size_t size)
{
    bytes->failed = bytes->failed || !make_room(bytes, size);
    if (bytes->failed)
        return NULL;
    bytes->size += size;
    return bytes->data + bytes->size - size;
}

void bytes_append(struct bytes *bytes, const void *data, size_t size)
{
    uint8_t *scratch = bytes_extend(bytes, size);
    if (scratch && size)
        memcpy(scratch, data, size);
}

void bytes_append_uint(struct bytes *bytes, uint64_t value, size_t size)
{
    uint8_t *scratch = bytes_extend(bytes, size);
    if (scratch)
        put_uint(scratch, value, size);
}

void bytes_append_varint(struct bytes *bytes, uint64_t value)
{
    uint8_t scratch[VARINT_MAX_SIZE];
    bytes_append(bytes, scratch, (size_t)(put_varint(scratch, value) - scratch));
}

void bytes_append_text(struct bytes *bytes, const char *text)
{
    bytes_append(bytes, text, strlen(text) + 1);
}

void bytes_format(struct bytes *bytes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *scratch = (char *)bytes_extend(bytes, size);
    if (!scratch)
        return;
    va_start(arguments, format);
    vsnprintf(scratch, size, format, arguments);
    va_end(arguments);
    bytes->size--;
}

void bytes_free(struct bytes *bytes)
{
    free(bytes->data);
    *bytes = (struct bytes){0};
}
