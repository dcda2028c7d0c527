/* A handshake that one of a design's scopes has. */
#pragma once

#include "formats/waveform/hierarchy.h"

enum {
    MASKS = 2, /* AXI-Stream has both tkeep and tstrb */
};

/* A tap or a field that it lacks has NO_SIGNAL. */
struct handshake_taps {
    struct tap valid, ready;
    struct field *data;
    size_t field_count;
    bool may_withdraw;
    bool is_internal;  /* no other module relies on it, so it need not hold a stalled token */
    size_t main_count; /* of the fields, those before the side bands such as tuser */
    struct field masked, masks[MASKS]; /* the data, and which of its bytes count */
    struct tap gate;                   /* valid counts only while this is high */
    struct tap valid_too, ready_too;   /* an error in place of an answer */
};

struct port {
    struct handshake_taps taps;
    const char
        *name; /* within its scope; empty if that is the handshake's own, as an interface is */
    uint32_t scope, module;
    enum side side; /* SIDES if its name does not say */
    bool is_valid_a_register;
    bool is_pairing_guessed;
    bool is_side_its_own; /* and not that of a bus, as the "in" of "in_r" may be */
    struct bus_port *bus; /* NULL unless it is part of one */
};

struct ports {
    struct port *items; /* by scope */
    size_t count;
};
