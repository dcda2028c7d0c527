/* Reduces the ranks' shared tallies, and writes all their stages as one file. If any rank cannot do
 * its part, all keep their stages, and publish them as the ranks of a job without MPI do. */
#pragma once

#include "probe/mpi/tree.h"

/* Collective. `stream` is this rank's to reduce, or 0. */
void gather_stages(const struct tree *tree, uint64_t stream, uint64_t to_dates);
