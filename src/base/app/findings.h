/* What a recording has to tell its user, from any layer. Zeroed is empty. */
#pragma once

#include "base/text/text.h"

#define FABRIC_LAYER "fabric"

/* Slowness is a finding only if it concerns this much of the run, and this many nanoseconds. */
#define LEAST_SHARE 0.05
#define LEAST_COST 100e6

struct finding {
    const char *id, *layer;
    uint64_t count;
    char *text, *advice;
    char *subject; /* the file, frame or node; NULL if there is none to name */
    /* What mending it could save at most: nanoseconds, or the fabric's cycles, and their share of
     * the run. Both are 0 for a fault, which matters whatever it cost. */
    uint64_t cost;
    double share;
    char *site; /* in the program, as "path:line" if that is known; or NULL */
};

struct findings {
    struct finding *items; /* faults as they were added, then the rest by their share */
    size_t count;
};

static inline bool is_costly(double cost, double whole)
{
    return cost >= LEAST_COST && cost >= LEAST_SHARE * whole;
}

/* "up to 583 s, 39% of the run" */
struct short_text finding_stake(const struct finding *finding);

/* Takes over the texts. */
void findings_add(struct findings *findings, struct finding finding);
/* The same, for one that takes `cost` out of `whole`. */
void findings_add_costed(struct findings *findings, struct finding finding, double cost,
                         double whole);
void findings_free(struct findings *findings);
