/* Reads an invocation's events in order, a cycle at a time. It loads only the blocks that lie in
 * the window, and holds one at a time. */
#pragma once

#include "fabric/read/invocations.h"

struct cycle_reader {
    /* The events of the cycle that was read last. */
    struct cycle_event *events;
    size_t count;
    uint64_t cycle;
    bool stops_at_quiet_cycles; /* set this to get a block's cycles that have no events too */

    struct recording *recording;
    const struct fabric_run *run;
    struct filter filters[2]; /* the one that it was stored with, and the reader's own */
    bool *is_kept[2], is_filtered;
    size_t next_block, offset, capacity;
    struct cycle_block block;
    struct bytes content;
    struct cursor listed;
    struct cycle_event waiting; /* the next listed one, if `is_waiting` */
    bool is_waiting;
    uint64_t previous_cycle;
    struct allocations allocations;
};

void cycle_reader_open(struct cycle_reader *reader, struct recording *recording,
                       const struct fabric_run *run, const struct filter *filter);
/* Goes on to the next cycle that has events, and past damage, which it adds to the recording's. */
bool cycle_reader_next(struct cycle_reader *reader);
/* Instead of that, for the handshakes: loads the next block, which may be empty. */
bool cycle_reader_next_block(struct cycle_reader *reader);
void cycle_reader_close(struct cycle_reader *reader);

/* Counts what the invocation's blocks hold of the window. Returns whether they have handshakes. */
bool count_stored(struct recording *recording, const struct fabric_run *run, struct range window,
                  struct statistics *statistics);
