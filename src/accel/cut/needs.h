/* The events that a window of frames needs, found by following what is still to be read from its
 * end back to the start. */
#pragma once

#include "accel/cut/effects.h"
#include "accel/model/frame_set.h"

/* XRT does not say what a kernel reads or writes. Of the first three, each assumes more than the
 * one before. */
enum prelude {
    PRELUDE_FULL,  /* nothing */
    PRELUDE_CHAIN, /* that an argument which was never seen to be written is only read */
    PRELUDE_SHORT, /* and that an output is not read, but replaced whole */
    PRELUDE_AUTO,  /* only what looks have shown; the chain, in a recording that has none */
};

#define PRELUDE_NAMES ((const char *const[]){"full", "chain", "short", "auto", NULL})

struct needs {
    struct frame_set events, frames;
    struct frame_set restored; /* results that are to be written, in place of their frames */
    uint64_t prelude_count;
    bool has_passed_over; /* a frame that had wanted bytes, and was taken to only read them */
};

bool needs_find(struct needs *needs, struct effects *effects, enum prelude prelude,
                struct error *error);
void needs_free(struct needs *needs);
