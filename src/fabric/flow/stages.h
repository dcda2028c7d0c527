/* A stage is a part of a sampled design that has one pace: a node, whatever lies outside one
 * channel, or one of the ways that lead through a node from a bus to another bus. */
#pragma once

#include "fabric/trace/counts.h"

/* The tokens within a stage, in sets of one from each input of a join. */
struct occupancy {
    bool is_known; /* it gives what it takes, and loses none */
    double sum, peak;
    double needed; /* the room with which it takes each token when it did */
    double taken;
    uint64_t first_latency; /* of the first token */
    bool is_growing;        /* it was never full, and had the most at the end */
    bool has_backlog;       /* much of all that it took lay in it at once */
};

static inline uint64_t whole_tokens(double tokens)
{
    return u64_of(tokens + 0.999);
}

struct stage {
    uint32_t element; /* NO_INDEX for the outside */
    uint32_t *channels[SIDES], count[SIDES];
    uint32_t group;        /* the same for stages that channels connect */
    bool takes_all[SIDES]; /* a join, or a fork: a token on each input, or each output */
    bool is_master, is_slave;
    bool is_unseen; /* it is that element's own logic, where its tokens are lost from sight */
    bool has_only_requests; /* it takes a bus's requests, and none of their data moves through it */
    double weight[SIDES];   /* of one token, in the occupancy */

    /* The rest is measured by flow.c. These are cycles. */
    uint64_t span;         /* from its first work to its last transfer */
    uint64_t moved[SIDES]; /* with a transfer on that side */
    uint64_t own[SIDES];   /* with none, though it waited for no other stage */
    uint64_t doubtful;     /* of own[INPUTS], those that it might not need if it were kept fed */
    uint64_t owing;        /* in which it gave a token, or had one to give and was free to */
    struct occupancy occupancy;
    /* Tokens that it took: the most between two that it offered, and after the last of those. */
    uint64_t most_between, after_last;
};

struct channel_ends {
    uint32_t stages[SIDES]; /* NO_INDEX for a channel that never moves, which is in no stage */
    uint32_t bus;           /* the first that it is part of, or NO_INDEX */
    enum bus_role role;
};

struct stages {
    struct stage *items;
    uint32_t count;
    struct channel_ends *ends; /* of each channel */
};

void stages_find(struct stages *stages, const struct statistics *whole,
                 struct allocations *allocations);

static inline bool has_role(const struct stages *stages, uint32_t channel, enum bus_role role)
{
    return stages->ends[channel].bus != NO_INDEX && stages->ends[channel].role == role;
}

/* Whether it takes on one clock and gives on another. */
static inline bool is_crossing(const struct design *design, const struct stage *stage)
{
    const struct channel *channels = design->channels;
    return stage->count[INPUTS] && stage->count[OUTPUTS] &&
           channels[*stage->channels[INPUTS]].clock != channels[*stage->channels[OUTPUTS]].clock;
}
