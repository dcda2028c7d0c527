/* Gathering turns the recordings of all the ranks into one file, at MPI_Finalize.
 *
 * Until then each rank appends its chunks to a file on its own node, its stage, since thousands of
 * files or appenders would overload a parallel file system. The ranks talk along a binomial tree,
 * and only if all have agreed to (agreement.h).
 *
 * They first find the files that every rank has used, up the tree and down again. The tallies of
 * those files are added up on the way to rank 0, and stored once (storage/record/reduction.h). With
 * its sums a rank passes its chunks to its parent, and those that it was handed, while these are
 * few. A rank that has collected more writes them itself, at an offset that comes down the tree. So
 * a small job has one writer, and a large one writes large pieces. Last, rank 0 names the file.
 *
 * Every rank takes every step, whatever has failed on it, or the others would wait for ever. If any
 * cannot do its part, all keep their stages, and publish them as the ranks of a job without MPI do.
 */
#pragma once

#include "probe/mpi/tree.h"

/* Collective. `stream` is this rank's to reduce, or 0. */
void gather_stages(const struct tree *tree, uint64_t stream, uint64_t to_dates);
