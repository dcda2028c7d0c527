/* Finds small depths with which a kernel is as fast as with FIFOs that never fill. */
#pragma once

#include "sim/run/simulate.h"

struct fifo_sizing {
    const struct simulation *simulation; /* as it would be run; it writes no trace here */
    struct mapping *mapping;             /* the simulation's */
    /* Puts the data back as it was before any run. */
    bool (*rewind)(struct invocation *invocation, struct error *error);

    /* Set by the search. */
    bool is_found;                  /* else the kernel does not complete at any depth */
    uint64_t places_before, places; /* the sums of the depths */
    uint64_t cycles_before;         /* 0 if it did not complete */
};

/* Leaves the depths in the mapping's design, and the data rewound. No one of them can be lowered by
 * one without a cycle being lost. */
bool size_fifos(struct fifo_sizing *sizing, struct error *error);
