/* Joins ports into channels, and makes nodes of the innermost modules that those reach. */
#pragma once

#include "formats/waveform/wires.h"

void wiring_find(struct wiring *wiring, const struct wiring_facts *facts);
void wiring_free(struct wiring *wiring);

/* Its channels are the wires, in their order. */
bool wiring_build_design(const struct wiring *wiring, struct design *design, struct error *error);
