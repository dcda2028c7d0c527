/* The moments that a selection chooses in each of a job's processes. */
#pragma once

#include "storage/counters/job.h"

/* Sets the spans of a recording's streams, and the job's `chosen_time`. A phase holds for its whole
 * process, and for those that it started. */
void spans_choose(struct io_job *job);
