/* Runs one invocation of a mapped kernel cycle by cycle, and writes its trace. */
#pragma once

#include "fabric/trace/writer.h"
#include "sim/run/machine.h"

struct simulation {
    const struct kernel *kernel;
    const struct mapping *mapping;
    struct invocation *invocation;
    struct trace_sink sink;
    struct run_start start; /* but for the configuration, which is added */
    uint64_t cycle_limit;
    /* Optional: moves the window on a stream to the element after it. */
    bool (*slide)(struct invocation *invocation, unsigned argument, struct error *error);
    struct bus bus;      /* optional */
    bool keeps_tokens;   /* their values */
    const char *assumed; /* optional: lines for the recording's gaps */

    /* Set by the simulation. */
    struct machine machine;
    struct trace_writer writer;
    struct run_outcome outcome;
    enum run_ending ending;
    uint64_t cycles, event_count;
    struct error why; /* unless it completed */
};

/* Fails only if the trace cannot be written; then the kernel stops too. */
bool simulate(struct simulation *simulation, struct error *error);

/* The same in steps, for a caller that has a clock of its own. It advances until the outcome has an
 * ending, which it may also set, and frees the simulation whatever has failed. */
bool simulation_begin(struct simulation *simulation, struct error *error);
/* The last cycle's states are left in the writer's block. */
bool simulation_advance(struct simulation *simulation, uint64_t cycles, struct error *error);
bool simulation_end(struct simulation *simulation, struct error *error);
void simulation_free(struct simulation *simulation);
