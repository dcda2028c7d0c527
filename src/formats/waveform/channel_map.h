/* A file that says what the names in a waveform do not. docs/waveforms.md gives its form. */
#pragma once

#include "formats/waveform/ports.h"
#include "formats/waveform/waveform.h"

/* A channel, and the names of the nodes at its ends: "" for the outside, NULL if not known. */
struct wire {
    const char *name, *ends[SIDES];
    struct handshake_taps taps;

    /* What wiring.c finds. */
    uint32_t net;   /* 1 + the first of its ports; 0 if it is the user's */
    uint32_t clock; /* among the wiring's */
    bool is_side_guessed, is_clock_known;
    const struct bus_port *bus; /* what to sample, if it is part of one */
    uint32_t beat_bytes;
    bool is_answer; /* it is a request, and its being taken answers it */
};

struct channel_map {
    struct waveform_options options; /* the user's, and else the file's */
    bool discovers;
    struct wire *wires;
    size_t wire_count;
};

/* With no file among the options, gives those alone. The caller frees the wires; the rest lasts as
 * long as the hierarchy. */
bool channel_map_read(struct channel_map *map, struct hierarchy *hierarchy,
                      const struct waveform_options *options, struct error *error);
