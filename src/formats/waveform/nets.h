/* Which ports are on one wire. */
#pragma once

#include "formats/waveform/activity.h"

/* Gives for each port the first of those on its wire. The caller frees the list. */
uint32_t *nets_find(const struct hierarchy *hierarchy, const struct dump_activity *activity,
                    const struct ports *ports);

/* Where the wire of a port leads, if no other module has a port on it. */
enum reach {
    REACHES_ANYWHERE,
    REACHES_PARENT,  /* the logic of the module around, as its own module is in the midst of that */
    REACHES_NOTHING, /* it is a pair of signals inside its module, only named like a port */
};

/* Gives that for each port. The caller frees the list. */
enum reach *nets_find_reach(const struct hierarchy *hierarchy, const struct dump_activity *activity,
                            const struct ports *ports, const uint32_t firsts[]);

static inline uint64_t tap_key(struct tap tap)
{
    return (uint64_t)tap.signal << 32 | (uint64_t)tap.bit << 1 | tap.is_inverted;
}

static inline bool share_signals(const struct handshake_taps *a, const struct handshake_taps *b)
{
    return tap_key(a->valid) == tap_key(b->valid) && tap_key(a->ready) == tap_key(b->ready);
}
