/* Checks a recording's storage layer against itself. */
#pragma once

#include "io/survey.h"

/* Reads the whole trace and the marks, and adds to the damage what is malformed, or differs from
 * the counters. Returns the number of operations in the trace. */
uint64_t io_audit(struct io_job *job, const struct io_survey *survey);
