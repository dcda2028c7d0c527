/* What the two passes behind flow_of share. */
#pragma once

#include "fabric/flow/occupancy.h"
#include "fabric/flow/stall_causes.h"

/* These begin again with each invocation. */
struct channel_meter {
    uint8_t previous;
    uint64_t latest_transfer, waiting_since; /* 1 + the cycle */
    uint64_t waited[SIDES];                  /* pending, as a stage's time is */
};

struct stage_meter {
    struct occupancy_meter occupancy;
    uint64_t taken_since_offer;
    uint64_t rest;       /* the cycles for which it has neither moved a token nor offered one */
    uint64_t ended_rest; /* its latest such stretch, until an output shows that work came of it */
    uint32_t waker;      /* the input that ended that */
    bool has_begun;
    uint32_t served; /* 1 + the input that it took from last */
    /* Time counts only once a transfer follows it: after its last, a stage has simply finished. */
    struct pending {
        uint64_t span, own[SIDES], doubtful, owing;
    } pending;
};

struct measuring {
    const struct mapped *mapped;
    struct flow *flow;
    struct range window;
    struct stall_causes stall_causes;
    uint64_t *bypassed; /* of each channel: cycles in which it starved while a sibling moved */
    uint64_t *awaited;  /* and those in which its taker rested, until a token on it brought work */
    bool *has_parted;   /* of each stage: some of its outputs have moved without the rest */

    const struct fabric_run *run;
    struct channel_meter *channels;
    struct stage_meter *stages;
    uint64_t *longest_latency; /* of each bus */
    struct transaction_reader transactions;
};

static inline bool is_in_window(const struct measuring *work, uint64_t cycle)
{
    return cycle >= work->window.start && cycle < work->window.end;
}

/* The second pass, over one block. */
void account_block(struct measuring *work, const struct cycle_block *block);
