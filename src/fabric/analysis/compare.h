/* Compares the cycle traces of two recordings: invocations in their order, and nodes by name. */
#pragma once

#include "fabric/analysis/survey.h"

/* Which elements of two designs are the same. */
struct pairing {
    const struct mapped *mapped[2];
    uint32_t *partners[2]; /* for each of one design's elements, the other's or NO_INDEX */
};

void pairing_make(struct pairing *pairing, const struct mapped *a, const struct mapped *b);
void pairing_free(struct pairing *pairing);
/* For each of A's channels, B's of that name or NO_INDEX. The caller frees the list. */
uint32_t *pair_channels(const struct design *a, const struct design *b);

/* The first event that only one side has. Cycles are matched from the end of configuration. */
struct divergence {
    bool is_found;
    size_t side;
    const struct fabric_run *runs[2];
    uint64_t cycles[2]; /* as each side counts them */
    struct cycle_event event;
    uint64_t other_nodes; /* that differ in the same cycle */
};

/* Looks only at the events that `filter` keeps, and that both traces were to keep. */
struct divergence first_divergence(const struct fabric_survey *const surveys[2],
                                   const struct filter *filter);
