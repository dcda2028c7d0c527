/* Reduces the ranks' shared tallies, and writes all their stages as one file.
 *
 * The ranks first find the files that all have used, up the tree and down again. Each then passes
 * its sums to its parent, and with them its chunks and those that it was handed, while these are
 * few. A rank that has collected more writes them itself, at an offset that comes down the tree. So
 * a small job has one writer, and a large one writes large pieces. Last, rank 0 names the file.
 *
 * If any rank cannot do its part, all keep their stages, and publish them as the ranks of a job
 * without MPI do. */
#pragma once

#include "probe/mpi/tree.h"

/* Collective. `stream` is this rank's to reduce, or 0. */
void gather_stages(const struct tree *tree, uint64_t stream, uint64_t to_dates);
