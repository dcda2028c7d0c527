/* What limits a sampled design, and what mending that would save. */
#pragma once

#include "fabric/flow/flow.h"

enum limit {
    NO_LIMIT,      /* `channel` is the busiest */
    LIMIT_STAGE,   /* `stage` is slow by itself, and so may be some `peers` */
    LIMIT_CLOCK,   /* `stage` moves a token on `channel` in each cycle of a slow clock */
    LIMIT_BUFFER,  /* `channel` leads to the join `other`, with too little room in `stage` or before
                      it */
    LIMIT_LOOP,    /* tokens go round the `peers`, among which `stage` has the longest latency */
    LIMIT_LATENCY, /* the master `stage` has too few requests open on `bus` for the slave `other` */
    LIMIT_ASKING,  /* it leaves too long between them */
};

enum {
    MOST_PEERS = 8,
};

struct verdict {
    enum limit limit;
    uint32_t stage, channel, other, bus;
    uint32_t peers[MOST_PEERS], peer_count; /* not all may have room */
    double span, saved;                     /* cycles: now, and fewer once it is mended */
    double delay;  /* for LIMIT_BUFFER, the cycles that the other way takes */
    double room;   /* for LIMIT_BUFFER, the tokens that the way holds */
    uint32_t next; /* the stage that is then too slow, or NO_INDEX */
};
