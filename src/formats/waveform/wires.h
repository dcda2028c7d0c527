/* A design's wires, and the facts that they are found from. */
#pragma once

#include "formats/waveform/channel_map.h"
#include "formats/waveform/clocking.h"

/* A port that was taken for a part of a channel because it behaved so at first. */
struct lookalike {
    const struct port *port;
    const struct port *original;
};

struct wiring {
    struct wire *wires; /* by name */
    struct lookalike *lookalikes;
    struct bus_link *buses;
    size_t wire_count, lookalike_count, bus_count;
    const struct clock **clocks; /* those that wires run on */
    size_t clock_count;
    struct bytes gaps; /* lines on what was left out or guessed */
};

struct wiring_facts {
    struct hierarchy *hierarchy;
    const struct dump_activity *activity;
    const struct clocking *clocking;
    const struct ports *ports;
    const struct channel_map *map;
    uint32_t top;
};
