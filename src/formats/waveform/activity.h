/* How the signals behave in the first megabytes of a dump. Some simulators give a wire a new id in
 * each module, and only this shows it to be one wire. */
#pragma once

#include "formats/waveform/ports.h"

struct dump_activity {
    struct signal_activity {
        uint64_t of_values; /* a hash of them and their times */
        uint64_t
            *of_bits; /* for each, of the times at which it changed; its first value is bit 0 */
        uint32_t changes;
    } * signals;
    uint64_t moments;
    uint64_t step, least_step; /* from one moment to the next: what divides all, and the shortest */
    bool is_flawed;            /* the text ended in: */
    struct error flaw;
    struct pool pool;
};

/* Of all single bits, and the ports' signals. Leaves the text where it was. */
void activity_observe(struct dump_activity *activity, struct vcd_text *text,
                      struct hierarchy *hierarchy, const struct ports *ports);
void activity_free(struct dump_activity *activity);

/* Equal for those that behaved alike; 0 or 1 for one that stayed at that level, or was not seen. */
static inline uint64_t activity_of(const struct dump_activity *activity, struct tap tap)
{
    const uint64_t *of_bits = activity->signals[tap.signal].of_bits;
    return (of_bits ? of_bits[tap.bit] : 0) ^ tap.is_inverted;
}
