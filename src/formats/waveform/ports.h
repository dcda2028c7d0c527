/* The handshakes that a design's scopes have, as their names show. docs/waveforms.md lists the
 * conventions. */
#pragma once

#include "formats/waveform/hierarchy.h"

struct handshake_taps {
    struct tap valid, ready;
    struct field *data;
    size_t field_count;
    bool may_withdraw;
};

struct port {
    struct handshake_taps taps;
    const char
        *name; /* within its scope; empty if that is the handshake's own, as an interface is */
    uint32_t scope, module;
    enum side side; /* SIDES if its name does not say */
    bool is_valid_a_register;
    bool is_pairing_guessed;
};

struct ports {
    struct port *items; /* by scope */
    size_t count;
};

/* In the modules within `top`, down to `depth` below it. Their texts and fields last as long as the
 * hierarchy. */
struct ports ports_find(struct hierarchy *hierarchy, uint32_t top, uint64_t depth);

/* Names of signals that may be half of a handshake. */
const char *ports_suggest(struct hierarchy *hierarchy, uint32_t top);
