/* A module's records added up, as `darshan-parser --total` and `--perf` define it. */
#pragma once

#include "io/records.h"

/* Zeroed is empty. */
struct totals {
    size_t record_count;
    bool has_several_files;
    struct record sum;
};

void totals_add(struct totals *totals, const struct record *record);

struct rank_times {
    double total, meta, transfer;
};

struct performance {
    int64_t bytes, slowest_rank;
    struct rank_times slowest; /* on files that are not shared */
    double shared_time;        /* of the slowest rank on each shared file */
    double time, mebibytes_per_second;
};

/* False if the module has no records. */
bool module_totals(const struct io_job *job, const struct module *module, struct totals *totals);
bool module_performance(const struct io_job *job, const struct module *module,
                        struct performance *performance);
