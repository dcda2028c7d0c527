/* MPI-IO's non-blocking and split transfers, from their start until the program learns that they
 * are complete. */
#pragma once

#include "probe/mpi/library.h"
#include "probe/storage/files.h"

/* `handle` is a request, or for a split transfer its file. */
void requests_add(word handle, struct io_file *file, const struct op *op);
/* Makes a call that ends the split transfer of this file. */
long requests_end_split(const struct libc_call *call, word file);

void requests_log_unfinished(void);
