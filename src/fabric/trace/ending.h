/* Tells a design that hangs from one that has finished, by its handshakes alone. It survives a lack
 * of memory. */
#pragma once

#include "fabric/trace/run.h"

/* A channel, over one invocation. */
struct channel_history {
    uint64_t cycles[TRANSFER + 1]; /* with each handshake */
    uint64_t latest_transfer, latest_edge;
    uint64_t joint_rises;         /* of valid and ready in the same cycle */
    uint64_t beats_asked, bursts; /* on a bus */
    uint8_t handshake;            /* at the end */
    bool was_ready_in_reset, was_valid_at_start;
};

struct halt {
    const struct design *design;
    const struct channel_history *histories;
    uint64_t cycles, quiet_since, longest_pause;
};

/* If the design is stuck, sets the ending and any ring, which is put in `allocations`, and says
 * why. Gives the element to blame, or NO_INDEX. */
uint32_t judge_ending(const struct halt *halt, struct run_outcome *outcome, struct bytes *message,
                      struct allocations *allocations);
