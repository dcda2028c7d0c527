/* A module's records added up, as `darshan-parser --total` and `--perf` define it. */
#pragma once

#include "storage/counters/records.h"

/* Zeroed is empty. */
struct totals {
    size_t record_count;
    bool has_several_files;
    bool has_lower_bounds;
    const struct job_file *first_file;
    union counter_value sums[MAX_COUNTERS];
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
    bool is_added_over_threads; /* so that more time may be counted than has passed */
};

/* False if the module has no records, or no rules for them. */
bool module_totals(struct io_job *job, const struct module *module, struct totals *totals);
bool module_performance(const struct io_job *job, const struct module *module,
                        struct performance *performance);

/* The rows of `darshan-parser --file`. */
enum file_category {
    FILES_ALL,
    FILES_READ_ONLY,
    FILES_WRITE_ONLY,
    FILES_READ_WRITE,
    FILES_UNIQUE,
    FILES_SHARED,
    FILE_CATEGORIES,
};

struct file_count {
    int64_t files, bytes, max_offset; /* the offset is -1 where the module keeps none */
};

void module_file_counts(const struct io_job *job, const struct module *module,
                        struct file_count counts[FILE_CATEGORIES]);

/* A record's time in reading, writing and other calls, and its bytes. */
struct rank_times record_times(const struct record *record);
int64_t record_bytes(const struct record *record);
