/* A module's counters for each file and rank, as Darshan's records have them. */
#pragma once

#include "io/job.h"

struct record {
    const struct module *module;
    const struct job_file *file;
    int64_t rank;
    bool has_lower_bounds; /* among the counts of its commonest sizes and strides */
    const union counter_value *values;
    size_t value_count;
};

typedef void record_taker(const struct record *record, void *context);

/* A file that every one of several ranks used has one record, of SHARED_RANK. A rank whose calls on
 * a file all failed has none. */
void each_record(const struct io_job *job, const struct module *module, record_taker *take,
                 void *context);

/* For whoever shows a record that has lower bounds. */
void state_lower_bounds(struct io_job *job);
