/* Narrows a job that has been read to its selection, so that all who use it see only that.
 *
 * Counters are kept by file, module and rank, so choosing by those drops some and leaves the others
 * exact. A choice of moments cuts through them, and so does one of ranks where their counters were
 * added up. They are then made anew from the trace, and what the trace lacks is a gap. */
#pragma once

#include "storage/counters/job.h"

void io_job_narrow(struct io_job *job);
