/* Counts the tokens within a stage, and judges whether that count means anything: a filter or an
 * adder also gives fewer than it takes, but holds none of them. */
#pragma once

#include "fabric/flow/stages.h"

/* For one invocation. Zeroed is its start. */
struct occupancy_meter {
    double held, peak, taken;
    double held_at_first_output, held_when_empty, least_when_full;
    uint64_t cycles_since_first, peak_cycle, first_latency;
    bool has_given, was_full, gave_too_many;
};

struct occupancy_cycle {
    uint32_t tokens[SIDES];
    bool is_empty; /* it offers nothing */
    bool is_full;  /* it refuses a token while its own is refused */
    bool counts;   /* the cycle is in the window */
};

void occupancy_add_cycle(struct stage *stage, struct occupancy_meter *meter,
                         struct occupancy_cycle cycle);
void occupancy_end_run(struct stage *stage, const struct occupancy_meter *meter);
