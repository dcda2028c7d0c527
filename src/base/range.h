/* Half-open ranges of bytes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct range {
    uint64_t start, end;
};

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* Rounded down. A damaged file may give any number, or none. */
static inline uint64_t u64_of(double real)
{
    return real >= 0x1p64 ? UINT64_MAX : real > 0 ? (uint64_t)real : 0;
}

static inline struct range range_at(uint64_t start, uint64_t size)
{
    return (struct range){start, start + size};
}

static inline bool range_is_empty(struct range range)
{
    return range.start >= range.end;
}

static inline uint64_t range_size(struct range range)
{
    return range_is_empty(range) ? 0 : range.end - range.start;
}

static inline struct range range_overlap(struct range a, struct range b)
{
    return (struct range){max_u64(a.start, b.start), min_u64(a.end, b.end)};
}

/* Whether `size` bytes at `offset` lie within `limit`, without overflowing. */
static inline bool fits_within(uint64_t offset, uint64_t size, uint64_t limit)
{
    return offset <= limit && size <= limit - offset;
}
