/* What the files behind rates_judge share. */
#pragma once

#include "fabric/flow/verdict.h"

#define SATURATED 0.9   /* of its span, for which such a stage is busy */
#define NEGLIGIBLE 0.05 /* of the span, up to which a saving is none */

struct judging {
    const struct mapped *mapped;
    const struct flow *flow;
    const struct stage *stages;
    uint32_t *members, member_count; /* of the group that is being judged */
    double span;
    double *shares; /* of each stage: how much of its work was needed for what came out */
    double *passed; /* and how much of what it took it has passed on */
    uint32_t *marks, *queue, mark;
    struct wait *path;
    uint32_t *visits; /* of each channel, empty and full: 1 + the place in the path */
};

/* The busy time of a stage that is kept fed. One that is ready at random then needs only its first
 * chance at each token. */
double least_busy_at(const struct judging *work, uint32_t index);
/* The part of its busy time that it would not need if it were perfect. */
double excess_at(const struct judging *work, uint32_t stage);
/* The tokens of its busiest input. */
double most_taken(const struct judging *work, const struct stage *stage);
/* The time that the design would still need with the marked stages mended. Sets `next`. */
double time_once_mended(const struct judging *work, struct verdict *verdict);
void add_peer(struct verdict *verdict, uint32_t stage);

/* False if the waits of that stage lead into no ring. */
bool judge_ring(struct judging *work, uint32_t start, struct verdict *verdict);
/* Where no stage is slow: LIMIT_CLOCK or NO_LIMIT. */
void judge_clock(const struct judging *work, struct verdict *verdict);
