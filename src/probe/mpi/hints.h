#pragma once

#include "probe/mpi/library.h"
#include "probe/storage/file.h"

/* Records each hint in `info`, which may be MPI_INFO_NULL, with the value that the open file has
 * for it. With `wants_all`, also the hints that MPI chose by itself. Leaves errno alone. */
void hints_describe(const struct io_file *file, word handle, word info, bool wants_all);
