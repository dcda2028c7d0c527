/* A module's counters for each file and rank, as Darshan's records have them. */
#pragma once

#include "storage/counters/record.h"

/* A file that every one of several ranks used has one record, of SHARED_RANK. A rank whose calls on
 * a file all failed has none. */
void each_record(const struct io_job *job, const struct module *module, record_taker *take,
                 void *context);

/* Those of one rank, under a module that has no container. */
void counters_of_tally(const struct module *module, const struct job_file *file,
                       const struct tally *tally, union counter_value values[MAX_COUNTERS]);

static inline union counter_value unknown_value(const struct counter *counter)
{
    return is_real(counter) ? (union counter_value){.real = -1}
                            : (union counter_value){.integer = -1};
}

/* For whoever shows a record that has lower bounds. */
void state_lower_bounds(struct io_job *job);
