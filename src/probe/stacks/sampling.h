/* Chooses the calls whose stacks are taken, and adds them up by their stacks.
 *
 * A thread pays for each stack with a pause that is a hundred times as long as taking it was, and
 * may save up some. The next stack is that of the first call to end after the pause. So where calls
 * are few, all are taken. Where they are many, a call's chance is its share of the pause, counted
 * from the end of the call before it, and its weight is the inverse. A call that ends a millisecond
 * after the one before is always taken. Readers scale the weighted sums to the exact counters.
 *
 * This is safe anywhere, and leaves errno alone. */
#pragma once

#include "base/os/clock.h"
#include "stacks/record/rows.h"

/* Calls of one kind may be made within those of another, so each kind has its own schedule. */
enum sampled_calls {
    CALLS_OF_STORAGE,
    CALLS_OF_FORMATS,
    CALLS_OF_XRT,
    SAMPLED_KINDS,
};

extern __thread struct schedule {
    uint64_t due;
    uint64_t latest_end; /* the caller sets this after each call */
    uint64_t paid_until, pause;
} schedules[SAMPLED_KINDS];

static inline bool sample_is_due(const struct schedule *schedule, uint64_t end)
{
    return end >= schedule->due || (int64_t)(end - schedule->latest_end) >= NS_PER_MS;
}

struct sample {
    uint64_t fields[SITE_WIDTH]; /* its key but for the stack, and the amounts seen */
    uint64_t end;
    bool is_summed; /* otherwise only the stack's number is wanted */
};

/* From outside the probe, for a call that is due. Gives the number of its stack, or 0. */
uint16_t sample_take(struct schedule *schedule, struct sample *sample);
/* While inside: counts a call under no stack. */
struct spool;
void sample_count(struct spool *spool, const struct sample *sample);
