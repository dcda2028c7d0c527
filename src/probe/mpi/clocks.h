/* Measures each node's calendar against rank 0's, by round trips along the tree. */
#pragma once

#include "probe/mpi/tree.h"

struct alignment {
    uint64_t world; /* rank 0 chooses it, to tell this job from any other */
    uint64_t node;
    int64_t offset; /* what to add to this rank's dates */
    uint64_t error; /* half of each round trip between it and rank 0 */
    uint64_t has_other_nodes;
};

/* Collective. Dates are those of the streams' clock, moved by `to_dates`. */
void clocks_align(const struct tree *tree, uint64_t to_dates, struct alignment *alignment);
