/* Divides the records that a selection cuts through: those of all ranks together, and those whose
 * calls lie partly outside its time. */
#pragma once

#include "storage/counters/job.h"

/* A log's are made anew from its trace, with -1 for whatever that does not show. The bytes that
 * cannot be divided are a gap. */
void divide_records(struct io_job *job);
