/* Every read of outside bytes goes through a cursor. A read past the end gives zero and sets
 * `failed` for good, so a parser may read a whole record and check once. Little-endian. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    VARINT_MAX_SIZE = 10,
};

struct cursor {
    const uint8_t *at;
    size_t left;
    bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
    return (struct cursor){.at = bytes, .left = size};
}

/* The next `size` bytes, or NULL. */
static inline const uint8_t *cursor_take(struct cursor *cursor, uint64_t size)
{
    if (size > cursor->left) {
        cursor->failed = true;
        cursor->left = 0;
        return NULL;
    }
    const uint8_t *bytes = cursor->at;
    if (size)
        cursor->at += size;
    cursor->left -= size;
    return bytes;
}

/* A cursor over the next `size` bytes. */
static inline struct cursor cursor_split(struct cursor *cursor, uint64_t size)
{
    const uint8_t *bytes = cursor_take(cursor, size);
    return (struct cursor){.at = bytes, .left = bytes ? size : 0, .failed = cursor->failed};
}

/* An unsigned integer of `size` bytes, at most 8. */
static inline uint64_t cursor_uint(struct cursor *cursor, size_t size)
{
    const uint8_t *bytes = cursor_take(cursor, size);
    uint64_t value = 0;
    for (size_t i = 0; bytes && i < size; i++)
        value |= (uint64_t)bytes[i] << (8 * i);
    return value;
}

/* Gathers the low seven bits of each byte. */
static inline uint64_t join_septets(uint64_t bytes)
{
    bytes = (bytes & 0x007f007f007f007f) | (bytes & 0x7f007f007f007f00) >> 1;
    bytes = (bytes & 0x00003fff00003fff) | (bytes & 0x3fff00003fff0000) >> 2;
    return (bytes & 0x000000000fffffff) | (bytes & 0x0fffffff00000000) >> 4;
}

static inline uint64_t cursor_varint(struct cursor *cursor)
{
    /* A word at a time, since a branch on each byte is often mispredicted. */
    uint64_t bytes = UINT64_MAX, value = 0;
    if (cursor->left >= sizeof bytes)
        memcpy(&bytes, cursor->at, sizeof bytes);
    uint64_t ends = ~bytes & 0x8080808080808080;
    if (ends) {
        size_t size = (size_t)__builtin_ctzll(ends) / 8 + 1;
        cursor->at += size;
        cursor->left -= size;
        return join_septets(bytes & (ends ^ (ends - 1)));
    }
    for (size_t i = 0; i < cursor->left && i < VARINT_MAX_SIZE; i++) {
        uint64_t byte = cursor->at[i];
        value |= (byte & 0x7f) << (7 * i);
        if (byte < 0x80) {
            cursor->at += i + 1;
            cursor->left -= i + 1;
            return value;
        }
    }
    cursor->left = 0;
    cursor->failed = true;
    return 0;
}

/* Text up to a NUL, which is consumed; "" if there is none. */
static inline const char *cursor_text(struct cursor *cursor)
{
    size_t length = cursor->left ? strnlen((const char *)cursor->at, cursor->left) : 0;
    const uint8_t *text = cursor_take(cursor, length + 1);
    return text ? (const char *)text : "";
}

/* The writing side, for callers that have made room. Each returns the end of what it wrote. */
static inline uint8_t *put_uint(uint8_t *out, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        *out++ = (uint8_t)(value >> (8 * i));
    return out;
}

static inline uint8_t *put_varint(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

/* Interleaves differences of both signs, so that small ones are small numbers. */
static inline uint64_t zigzag(uint64_t difference)
{
    return difference << 1 ^ (0 - (difference >> 63));
}

static inline uint64_t unzigzag(uint64_t folded)
{
    return folded >> 1 ^ (0 - (folded & 1));
}
