/* Pairs the requests on an invocation's buses with their data and their answers. Its memory grows
 * with the requests that are open. */
#pragma once

#include "base/containers/idmap.h"
#include "fabric/read/invocations.h"
#include "fabric/trace/beat.h"

struct transaction {
    uint32_t bus;
    bool is_write, is_answered;
    uint64_t id, address;
    uint64_t beats, bytes; /* that have moved */
    uint64_t start, end;   /* cycles */
};

struct open_request {
    struct transaction so_far;
    uint64_t length, beat_bytes;
    uint64_t due_since; /* when the slave had all that it needs */
    struct open_request *older, *newer, *next_of_id;
};

struct bus_state {
    struct open_request *oldest, *newest;
    struct open_request *unfilled; /* the oldest write that lacks data */
    uint64_t open_count;
    uint64_t least_delay; /* from `due_since` to a first answer; UINT64_MAX until there is one */

    struct idmap by_id;
    struct bytes early_data; /* the beats that came before their request */
    size_t early_data_used;
};

struct transaction_reader {
    struct bus_state *buses;
    uint64_t stray_answers; /* to no request */

    struct recording *recording;
    const struct fabric_run *run;
    void (*take)(const struct transaction *transaction, void *context);
    void *context;
    struct bus_member **members; /* of each channel */
    size_t next_chunk;
    struct bytes content;
    struct cursor rest;
    uint64_t cycle;
    struct beat waiting;
    bool is_waiting;
    struct allocations allocations;
};

/* `take` gets each transaction as it ends. */
void transaction_reader_open(struct transaction_reader *reader, struct recording *recording,
                             const struct fabric_run *run,
                             void (*take)(const struct transaction *, void *), void *context);
/* Goes through the cycles before `end`. Adds what is malformed to the recording's damage. */
void transaction_reader_advance(struct transaction_reader *reader, uint64_t end);
/* Gives `take` those that are still open. */
void transaction_reader_close(struct transaction_reader *reader);
