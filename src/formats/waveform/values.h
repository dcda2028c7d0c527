/* Reads what a wire's signals say at one moment. */
#pragma once

#include "fabric/trace/sampler.h"
#include "formats/waveform/channel_map.h"
#include "formats/waveform/vcd_scan.h"

void watch_wire(struct vcd_scan *scan, const struct wire *wire);

/* Its handshake; and if it is valid its token, and on a bus its `beat`, but for the lead. */
void sample_wire(const struct hierarchy *hierarchy, const struct wire *wire, enum moment_side side,
                 struct sample *sample, struct beat *beat);
