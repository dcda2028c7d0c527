/* What sets a design's pace. */
#pragma once

#include <stdint.h>

enum cause {
    CAUSE_UNKNOWN, /* the trace has too little to tell */
    CAUSE_NONE,    /* a token goes through in every cycle */
    CAUSE_MEMORY,
    CAUSE_FIFO,
    CAUSE_LOOP,
    CAUSE_NODE,
    CAUSE_OUTSIDE,
    CAUSE_CLOCK,
    CAUSES,
};

struct bottleneck {
    enum cause cause;
    uint32_t element;     /* NO_INDEX if there is none to name */
    double interval;      /* of the busiest stream */
    uint64_t lost_cycles; /* that mending it would save */
    double speedup;       /* and the throughput then, against now; 0 if that is not predicted */
    uint64_t depth;       /* that the element needs, if it is a FIFO that is too shallow; else 0 */
    char *text, *advice;  /* the advice may be empty */
};
