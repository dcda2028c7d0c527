/* Runs one invocation of a mapped kernel cycle by cycle, and writes its trace. */
#pragma once

#include "fabric/writer.h"
#include "sim/evaluate.h"
#include "sim/mapping.h"

struct simulation {
    const struct kernel *kernel;
    const struct mapping *mapping;
    struct invocation *invocation;
    struct trace_sink sink;
    struct run_start start; /* but for the configuration, which is added */
    uint64_t cycle_limit;
    /* Optional: moves the window on a stream to the element after it. */
    bool (*slide)(struct invocation *invocation, unsigned argument, struct error *error);

    /* Set by the simulation. */
    enum run_ending ending;
    uint64_t cycles, event_count;
    struct error why; /* unless it completed */
};

/* Fails only if the trace cannot be written; then the kernel stops too. */
bool simulate(struct simulation *simulation, struct error *error);
