/* How far the ranks of a launch came. */
#pragma once

#include "launch/read/rank_set.h"
#include "store/read/recording.h"

enum rank_state {
    RANK_MISSING,
    RANK_FINISHED,
    RANK_UNFINISHED, /* it was killed, or never came to MPI_Finalize */
    RANK_ABORTED,    /* it called MPI_Abort */
    RANK_STATES,
};

struct launch_state {
    struct rank_set ranks[RANK_STATES];
};

void launch_state_find(struct launch_state *state, const struct recording *recording, size_t job);
void launch_state_free(struct launch_state *state);
