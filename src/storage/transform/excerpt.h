/* Writes the chosen calls of a recorded job as a recording of their own. It has a trace and no
 * counters, which readers then make from the trace. */
#pragma once

#include "storage/counters/job.h"
#include "storage/record/op.h"
#include "store/read/chunk_file.h"

/* Fails unless all the job's calls are traced. */
bool excerpt_write(struct io_job *job, struct chunk_file *out, struct error *error);

/* As one chunk of a trace. */
void chunk_file_write_ops(struct chunk_file *out, struct chunk_header header, const struct op ops[],
                          size_t count);
