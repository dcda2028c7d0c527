/* The most frequent values of a series, in bounded memory. Counts are exact up to FREQUENT_CAPACITY
 * distinct values. Past that the rarer half is forgotten, each time; a value that makes up over a
 * 64th of the series is never lost, and its count is a lower bound. Nothing here allocates. */
#pragma once

#include "base/cursor.h"

enum {
    FREQUENT_CAPACITY = 128,
    FREQUENT_PACKED_BOUND = (2 + 3 * FREQUENT_CAPACITY) * VARINT_MAX_SIZE,
};

struct frequency {
    uint64_t value, count;
    uint64_t doubt; /* how often it may have come before it was last taken in */
};

struct frequent {
    uint32_t size, latest;
    uint64_t floor; /* no value that is absent has come more often; 0 while the counts are exact */
    uint8_t slots[2 * FREQUENT_CAPACITY]; /* 1 + a position in `items`, once there are many */
    struct frequency items[FREQUENT_CAPACITY];
};

static inline void frequent_clear(struct frequent *frequent)
{
    frequent->size = frequent->latest = 0;
    frequent->floor = 0;
}

void frequent_add_other(struct frequent *frequent, uint64_t value, uint64_t count);

static inline void frequent_add(struct frequent *frequent, uint64_t value, uint64_t count)
{
    if (frequent->size && frequent->items[frequent->latest].value == value)
        frequent->items[frequent->latest].count += count;
    else
        frequent_add_other(frequent, value, count);
}

/* The `count` most frequent, the larger of two equals first; the rest of `top` is zeroed. */
void frequent_top(const struct frequent *frequent, struct frequency top[], size_t count);

uint8_t *frequent_pack(const struct frequent *frequent, uint8_t *out);
/* Adds what was packed to what is there; NULL skips it. */
void frequent_unpack(struct frequent *frequent, struct cursor *packed);
