/* What the calls with one stack added up to, estimated from the samples. */
#pragma once

#include "stacks/read/stack_set.h"

enum figure {
    FIGURE_CALLS,
    FIGURE_BYTES, /* read, then written */
    FIGURE_TIME = FIGURE_BYTES + 2,
    FIGURES,
};

struct site_sum {
    const struct stack *stack; /* NULL for calls whose stacks are not known */
    unsigned kind;
    uint64_t seen[FIGURES], likely[FIGURES];
    uint64_t figures[FIGURES]; /* these two are set by site_sums_scale */
    bool is_estimate;
    struct site_sum *next;
};

/* Adds a row of CHUNK_SITES. */
void site_sum_add(struct site_sum *sum, const uint64_t fields[SITE_WIDTH]);

/* Makes the figures of a list add up to what was counted exactly. What was not sampled is shared
 * out by what is likely. */
void site_sums_scale(struct site_sum *first, const uint64_t exact[FIGURES]);

/* Adds up scores by call site. Zeroed is empty. */
struct site_poll {
    struct idmap scores;
    struct pool pool;
    const char *leader;
    uint64_t best;
};

void site_poll_add(struct site_poll *poll, const struct site_sum *sum, enum figure by);
/* Frees it, and gives a copy of the site with the highest score; or NULL. */
char *site_poll_end(struct site_poll *poll);
