/* The events that a window of frames needs, found by following what is still to be read from its
 * end back to the start. */
#pragma once

#include "accel/effects.h"
#include "accel/frame_set.h"

/* XRT does not say what a kernel reads or writes. Each of these assumes more than the one before.
 */
enum prelude {
    PRELUDE_FULL,  /* nothing */
    PRELUDE_CHAIN, /* that an argument which was never seen to be written is only read */
    PRELUDE_SHORT, /* and that an output is not read, but replaced whole */
    PRELUDE_AUTO,  /* the chain, unless that is long */
};

#define PRELUDE_NAMES ((const char *const[]){"full", "chain", "short", "auto", NULL})

struct needs {
    struct frame_set events, frames;
    struct frame_set
        restored; /* readbacks that are to be written instead, in place of their frames */
    uint64_t prelude_count;
};

bool needs_find(struct needs *needs, struct effects *effects, enum prelude prelude,
                struct error *error);
void needs_free(struct needs *needs);
