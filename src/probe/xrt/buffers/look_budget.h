/* Shares out the time for looking at large buffers. It is a credit that starts at 50 ms, grows by
 * 5% of the time that passes, and is never more than it was at first. */
#pragma once

#include "probe/xrt/objects.h"

enum {
    LARGEST_SMALL_BUFFER = 16 << 10,
};

static inline bool is_small(struct range range)
{
    return range_size(range) <= LARGEST_SMALL_BUFFER;
}

void look_budget_begin(void);

/* The part of a large buffer that is looked at around the frame that is starting: all, a slice that
 * goes on where the last ended, or nothing. */
struct range look_budget_range(struct buffer *buffer);
/* Whether there is time for a look at a small range that could be done without. It pays for it. */
bool look_budget_allows(struct range range);

/* Around a look, to pay for it by the time that it took. Small ranges are free. */
uint64_t look_budget_start(struct range range);
void look_budget_charge(uint64_t start);
