/* The statistics of one or more invocations. Every event is counted by one function, whether it
 * comes in a list or as a state that a block has many times. */
#pragma once

#include "fabric/trace/block.h"

/* The positions are part of the file format. */
enum count_field {
    COUNT_ACTIVE,    /* cycles; for a channel, its transfers */
    COUNT_STALL_IN,  /* for a channel, ready alone: starved */
    COUNT_STALL_OUT, /* for a channel, valid alone: stalled */
    /* The invocations in which it was active, and the sums of its first and last such cycles. */
    COUNT_RUNS,
    COUNT_FIRST,
    COUNT_LAST,
    COUNT_TOKEN_HASH, /* of a channel's values in their order; 0 if they are not known */
    CHANNEL_FIELDS,
    COUNT_MEMORY_STALLS = COUNT_TOKEN_HASH, /* among its input stalls */
    COUNT_TOKENS_IN,
    COUNT_TOKENS_OUT,
    COUNT_CONFIG_WRITES,
    COUNT_OCCUPANCY, /* of a FIFO as each cycle starts, added up */
    COUNT_PEAK_OCCUPANCY,
    ELEMENT_FIELDS,
};

struct counts {
    uint64_t of[ELEMENT_FIELDS];
};

struct statistics {
    const struct design *design;
    uint64_t cycles, events[CYCLE_KINDS];
    struct counts *elements, *channels;
    bool infers_transfers; /* from listed routes */
    uint64_t *ports_seen;  /* by each switch, in its latest active cycle */
};

/* False for lack of memory. */
bool statistics_create(struct statistics *statistics, const struct design *design,
                       struct allocations *allocations);
void statistics_count_event(struct statistics *statistics, const struct cycle_event *event);
/* The block has been derived. */
void statistics_count_block(struct statistics *statistics, const struct cycle_block *block);
void statistics_add(struct statistics *sum, const struct statistics *more);

void statistics_encode(const struct statistics *statistics, struct bytes *out);
void statistics_decode(struct statistics *statistics, struct cursor *in);

uint64_t statistics_event_count(const struct statistics *statistics);
uint64_t idle_cycles(const struct statistics *statistics, const struct counts *counts);
double utilization_of(const struct statistics *statistics, const struct counts *counts);
/* The mean tokens in a FIFO. */
double occupancy_of(const struct statistics *statistics, const struct counts *counts);
/* The mean cycles from one activity to the next; 0 if there was no second. */
double interval_of(const struct counts *counts);
