/* Makes buses of the wires that the ports of buses are on. */
#pragma once

#include "formats/waveform/wires.h"

/* `firsts` are from nets_find. It also sets right the wires whose direction was a guess. */
void buses_find(struct wiring *wiring, const struct wiring_facts *facts, const uint32_t firsts[]);
