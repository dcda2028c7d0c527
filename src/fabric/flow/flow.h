/* What the handshakes of a sampled design show, cycle by cycle: whose time each cycle is, how full
 * its blocks are, and how its buses are used. */
#pragma once

#include "base/app/quantiles.h"
#include "fabric/flow/stages.h"
#include "fabric/read/invocations.h"

struct channel_flow {
    uint64_t edges;         /* of its own clock */
    uint64_t moved;         /* cycles with a transfer; on a slow clock, one takes several */
    uint64_t waited[SIDES]; /* by its taker for a token, and by its giver for room */
    uint64_t least_gap;     /* from one transfer to the next; 0 if there was no second */
    bool is_needed;         /* its taker cannot go on for long while it lacks a token from this */
    /* If an invocation ends with a token stalled on it, the longest such wait; and the longest of
     * those that ended. */
    uint64_t final_wait, longest_wait;
};

struct bus_flow {
    uint64_t requests, unanswered, beats, bytes;
    uint64_t open_cycles, peak_open;
    uint64_t lost, first_lost; /* of the unanswered, those long overdue; and the first's cycle */
    struct quantiles latencies;
};

struct flow {
    bool is_sought, is_known;
    struct stages stages;
    struct channel_flow *channels;
    struct bus_flow *buses;
    uint32_t bus_count;
    const struct occupancy **occupancies; /* of each element; NULL if it holds no tokens */
    struct allocations allocations;
};

/* Leaves it zeroed. */
void flow_free(struct flow *flow);

/* The share of what the bus could carry, at one full beat in each cycle of its clock. */
double share_of_peak(const struct mapped *mapped, uint32_t bus);

static inline double transfers_on(const struct mapped *mapped, uint32_t channel)
{
    return (double)mapped->sum.channels[channel].of[COUNT_ACTIVE];
}

/* The one of its channels that carries the most tokens. */
uint32_t busiest_channel(const struct mapped *mapped, const struct stage *stage);
