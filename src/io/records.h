/* A module's counters for each file and rank, as Darshan's records have them. */
#pragma once

#include "io/job.h"

struct record {
    const struct module *module;
    const struct job_file *file;
    int64_t rank;
    bool has_lower_bounds; /* among the counts of its commonest sizes and strides */
    union counter_value values[MAX_COUNTERS];
};

typedef void record_taker(const struct record *record, void *context);

/* A file that every one of several ranks used has one record, of SHARED_RANK. A rank whose calls on
 * a file all failed has none. */
void each_record(const struct io_job *job, const struct module *module, record_taker *take,
                 void *context);

#define HEAT_MODULE_NAME "HEATMAP"

/* A heat map as Darshan's parser prints one: its bin width, then each bin. */
void each_heat_counter(const struct heat_map *map,
                       void (*take)(const char *name, bool is_real, union counter_value value,
                                    void *context),
                       void *context);
