/* Joins ports into channels, and makes nodes of the innermost modules that those reach. */
#pragma once

#include "formats/waveform/channel_map.h"
#include "formats/waveform/clocking.h"

/* A port that was taken for a part of a channel because it behaved so at first. */
struct twin {
    const struct port *port;
    const struct port *original;
};

struct wiring {
    struct wire *wires; /* by name */
    struct twin *twins;
    struct bus_link *buses;
    size_t wire_count, twin_count, bus_count;
    const struct clock **clocks; /* those that wires run on */
    size_t clock_count;
    struct bytes gaps; /* lines on what was left out or guessed */
};

struct wiring_facts {
    struct hierarchy *hierarchy;
    const struct habits *habits;
    const struct clocking *clocking;
    const struct ports *ports;
    const struct channel_map *map;
    uint32_t top;
};

void wiring_find(struct wiring *wiring, const struct wiring_facts *facts);
void wiring_free(struct wiring *wiring);

/* Its channels are the wires, in their order. */
bool wiring_build_design(const struct wiring *wiring, struct design *design, struct error *error);
