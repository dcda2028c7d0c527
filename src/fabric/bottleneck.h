/* Finds what is at the root of a design's stalls, from its statistics alone. */
#pragma once

#include "fabric/survey.h"

enum cause {
    CAUSE_UNKNOWN, /* the trace has too little to tell */
    CAUSE_NONE,    /* a token goes through in every cycle */
    CAUSE_MEMORY,
    CAUSE_FIFO,
    CAUSE_LOOP,
    CAUSE_NODE,
    CAUSE_OUTSIDE,
    CAUSES,
};

extern const char *const cause_names[CAUSES];

struct bottleneck {
    enum cause cause;
    uint32_t element;     /* NO_INDEX if there is none to name */
    double interval;      /* of the busiest stream */
    uint64_t lost_cycles; /* by which that is slower than one token a cycle */
    char *text, *advice;  /* the advice may be empty */
};

struct bottleneck bottleneck_find(const struct mapped *mapped);
void bottleneck_free(struct bottleneck *bottleneck);
