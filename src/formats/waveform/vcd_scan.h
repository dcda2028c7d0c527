/* Reads a VCD's changes, one moment at a time. A watched signal has the value that it held before
 * that moment, and the one after it. */
#pragma once

#include "formats/waveform/hierarchy.h"

enum moment_side {
    BEFORE,
    AFTER,
};

enum level {
    LOW,
    HIGH,
    UNKNOWN,
};

struct vcd_scan {
    struct vcd_text *text;
    struct hierarchy *hierarchy;
    uint64_t time;
    bool is_dumping;
    uint32_t *changed; /* the watched signals that were given a value at this moment */
    size_t changed_count;

    uint64_t next_time;
    double fraction; /* of the latest time that was read */
    bool has_ended;
    struct pool values;
};

/* Watches nothing. */
void vcd_scan_begin(struct vcd_scan *scan, struct vcd_text *text, struct hierarchy *hierarchy);
void vcd_scan_watch(struct vcd_scan *scan, uint32_t signal);
/* False at the end, where the text may have a flaw. */
bool vcd_scan_next(struct vcd_scan *scan);
void vcd_scan_end(struct vcd_scan *scan);

static inline size_t words_in(const struct signal *signal)
{
    return (signal->width + 63) / 64;
}

/* For each 64 bits from the lowest, a word of those that are high and one of those that are known.
 */
static inline uint64_t *words_of(const struct signal *signal, enum moment_side side)
{
    return signal->words + 2 * words_in(signal) * side;
}

static inline enum level level_of(const struct hierarchy *hierarchy, struct tap tap,
                                  enum moment_side side)
{
    const uint64_t *pair = words_of(&hierarchy->signals[tap.signal], side) + tap.bit / 64 * 2;
    return pair[1] >> tap.bit % 64 & 1 ? (pair[0] >> tap.bit % 64 & 1) ^ tap.is_inverted : UNKNOWN;
}
