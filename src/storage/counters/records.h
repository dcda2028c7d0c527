/* A module's counters for each file and rank, as Darshan's records have them. */
#pragma once

#include "storage/counters/record.h"

/* A file that every one of several ranks used has one record, of SHARED_RANK. A rank whose calls on
 * a file all failed has none. */
void each_record(const struct io_job *job, const struct module *module, record_taker *take,
                 void *context);

/* For whoever shows a record that has lower bounds. */
void state_lower_bounds(struct io_job *job);
