/* The handshakes that a design's scopes have, as their names show. docs/waveforms.md lists the
 * conventions. */
#pragma once

#include "formats/waveform/port.h"

/* In the modules within `top`, down to `depth` below it. Their texts and fields last as long as the
 * hierarchy. */
struct ports ports_find(struct hierarchy *hierarchy, uint32_t top, uint64_t depth);

/* Names of signals that may be half of a handshake. */
const char *ports_suggest(struct hierarchy *hierarchy, uint32_t top);
