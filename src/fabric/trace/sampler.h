/* Makes invocations out of handshakes that were sampled from a design which we know nothing else
 * of. It checks their protocol, and tells a deadlock from an end. It survives a lack of memory. */
#pragma once

#include "fabric/trace/ending.h"
#include "fabric/trace/writer.h"

/* A channel in one cycle. A signal whose value is unknown counts as 0. */
struct sample {
    uint64_t value;
    uint8_t handshake;
    bool has_data, is_handshake_unknown, is_data_unknown;
    bool may_withdraw;       /* its protocol lets it take back a token that is stalled */
    const struct beat *beat; /* for a token on a bus; its place and time are filled in */
};

struct sampler {
    struct trace_sink sink;
    const struct design *design;
    struct run_start start;
    struct sample *previous;
    struct channel_history *histories;
    struct violation *violations;
    struct allocations allocations;

    bool is_running; /* then: */
    struct trace_writer writer;
    struct run_outcome outcome;
    uint64_t cycle, quiet_since, longest_pause, latest_tick;
    bool has_uneven_ticks;
};

/* Writes the design. Free the sampler whether this fails or not. */
bool sampler_open(struct sampler *sampler, struct trace_sink sink, const struct design *design,
                  struct run_start start, struct error *error);
/* Begins an invocation if none runs. `states` has the activity of each element that has its own. */
bool sampler_add_cycle(struct sampler *sampler, uint64_t tick, const struct sample samples[],
                       const uint8_t states[], struct error *error);
/* A cycle in reset belongs to no invocation, but shows which readies need no valid. */
void sampler_note_reset(struct sampler *sampler, const struct sample samples[]);
/* One that is said to be complete may turn out to be stuck. Does nothing if none runs. */
bool sampler_end_run(struct sampler *sampler, enum run_ending ending, const char *message,
                     struct error *error);
void sampler_free(struct sampler *sampler);
