/* Checks a job's storage layer against itself. */
#pragma once

#include "storage/counters/sums.h"

/* Reads the whole trace and the marks, and adds to the damage what is malformed, or in a recording
 * differs from the counters, whose sums are `by_module`. Returns the number of operations in the
 * trace. */
uint64_t io_audit(struct io_job *job, const struct sums by_module[MAX_MODULES]);
