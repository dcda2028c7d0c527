/* Says for each channel, in each cycle of a block, which of its two ends is holding it up. */
#pragma once

#include "fabric/flow/flow.h"
#include "fabric/read/transactions.h"

/* Beside VALID, for "the giver has done its part", and READY, for the taker. */
enum {
    /* The taker might not need this cycle if it were kept fed: it had been ready for the token, or
     * its ready waits for valid. */
    DOUBTFUL = 4,
    DUE = 8,     /* a bus's request calls for a token here */
    LATE = 16,   /* and it takes longer than it ever needed to, or the next request awaits it */
    BEHIND = 32, /* a request is stalled while an earlier burst is under way */
};

/* How a channel's valid and ready depend on each other. */
struct handshake_style {
    uint64_t stalled, starved;
    uint64_t taken_at_once;  /* tokens that were not stalled */
    uint64_t joint_rises;    /* of valid and ready in the same cycle */
    bool may_follow_ready;   /* its valid may do so by design */
    bool is_ready_an_answer; /* and means nothing without valid */
    bool has_setup_cycle;
};

struct bus_style {
    uint64_t peak_open, least_delay;
};

struct stall_causes {
    uint8_t *columns; /* laid out as a block's */
    size_t capacity;
    struct handshake_style *styles;
    struct bus_style *bus_styles;
    bool *was_ready; /* of each channel, since its latest transfer */
};

static inline uint8_t *stall_causes_of(const struct stall_causes *stall_causes, uint32_t channel)
{
    return stall_causes->columns + channel * stall_causes->capacity;
}

/* Only makes a slow clock's handshakes last through the cycles between its edges. */
void stall_causes_stretch(const struct stall_causes *stall_causes, const struct cycle_block *block);
/* After that, once the styles are known. Advances the transactions through the block. */
void stall_causes_assign(const struct stall_causes *stall_causes, const struct cycle_block *block,
                         struct transaction_reader *transactions);
