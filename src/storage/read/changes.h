/* What differs between the storage of two runs: by module, and by file. */
#pragma once

#include "base/app/tolerance.h"
#include "base/app/top_k.h"
#include "storage/counters/module_sums.h"
#include "storage/read/file_sums.h"

struct counter_change {
    const struct module *module;
    const char *name;
    uint64_t values[2]; /* times in nanoseconds */
    bool is_time, is_tolerated;
};

struct file_change {
    const struct module *module;
    const char *name;
    bool is_present[2];
    struct sums sums[2];
};

/* Zeroed is empty. Give it each side's jobs and files, A's first, and then finish it. */
struct storage_changes {
    size_t side;
    bool is_recorded[2]; /* with no log among its files, which would lack the failed calls */

    struct counter_change *counters; /* the counts that differ, and all the times that are not 0 */
    size_t counter_count;
    struct top_k files; /* whose counts differ, by the largest change; `offered` counts all */
    bool is_same;       /* in all but times */
    bool are_counts_tolerated, are_times_tolerated;

    struct module_sums modules[2][MAX_MODULES];
    uint64_t failures[2][MAX_MODULES];
    struct idmap by_key;
    struct file_change **all_files;
    size_t file_count;
    struct pool pool;
};

void storage_changes_add_job(struct io_job *job, size_t number, void *changes);
void storage_changes_add_file(const struct file_sums *file, void *changes);
/* Tolerances apply to the modules' totals, since a temporary file has a new name in each run. */
void storage_changes_finish(struct storage_changes *changes, const struct tolerance *counts,
                            const struct tolerance *times);
void storage_changes_free(struct storage_changes *changes);
