/* Makes one job of several, whose ranks follow one another. */
#pragma once

#include "storage/counters/job.h"

/* `parts` must outlive the result, which reads their traces. Adds to `losses` what cannot be
 * merged. */
void io_merge(struct io_job *merged, struct io_job parts[], size_t count, struct messages *losses);
