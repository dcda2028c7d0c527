/* Goes through a waveform's changes, and makes cycles and invocations of them. */
#pragma once

#include "fabric/trace/sampler.h"
#include "formats/waveform/vcd_scan.h"
#include "formats/waveform/wiring.h"

/* The caller sets the first four members, and opens the sampler. */
struct sampling {
    struct vcd_text *text;
    struct hierarchy *hierarchy;
    const struct clocking *clocking;
    struct wiring *wiring;
    struct sampler sampler;

    bool has_sampled, has_been_reset, has_values;
    uint64_t edges;

    struct sample *samples;
    struct beat *beats;
    uint64_t *offered_since; /* of each wire: 1 + the cycle; 0 while it has no request waiting */
    uint64_t *latest_edge;   /* of each clock: its cycle */
    bool *has_ticked;        /* of each clock, in the cycle that is being gathered */
    size_t ticked_count;
    uint64_t tick;
};

/* Up to the end of the text or its flaw. The last invocation is left running. */
bool sampling_run(struct sampling *work, struct error *error);
bool sampling_end_run(struct sampling *work, enum run_ending ending, const char *message,
                      struct error *error);
void sampling_free(struct sampling *work);
