/* How far the ranks of a launch came. */
#pragma once

#include "store/read/recording.h"

enum rank_state {
    RANK_MISSING,
    RANK_FINISHED,
    RANK_UNFINISHED, /* it was killed, or never came to MPI_Finalize */
    RANK_ABORTED,    /* it called MPI_Abort */
    RANK_STATES,
};

struct launch_state {
    struct rank_set {
        uint64_t count;
        struct range *ranges; /* in order */
        size_t range_count;
    } ranks[RANK_STATES];
};

void launch_state_find(struct launch_state *state, const struct recording *recording, size_t job);
void launch_state_free(struct launch_state *state);

/* "rank 3", "ranks 0-2, 5 and 40 more". The caller frees it. */
char *rank_set_text(const struct rank_set *set);
