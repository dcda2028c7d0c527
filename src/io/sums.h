/* The few numbers by which files, processes and jobs are compared, under any module. */
#pragma once

#include "io/job.h"

enum sum_field {
    SUM_CALLS, /* of every kind, failed or not */
    SUM_OPENS,
    SUM_STATS,
    SUM_TRANSFERS, /* these three for each direction */
    SUM_BYTES = SUM_TRANSFERS + DIRECTIONS,
    SUM_TRANSFER_TIME = SUM_BYTES + DIRECTIONS,
    SUM_META_TIME = SUM_TRANSFER_TIME + DIRECTIONS,
    SUM_TIME, /* with that of failed calls */
    SUM_FAILURES,
    SUM_MAPPINGS,
    SUM_MAPPED_BYTES,
    SUM_APPROXIMATE,
    SUM_UNFINISHED,
    SUM_INLINE_BYTES,
    SUM_MALFORMED,
    SUM_FIELDS,
};

struct sums {
    uint64_t of[SUM_FIELDS];
};

struct sums sums_of_entry(const struct entry *entry);

static inline void sums_add(struct sums *sums, const struct sums *more)
{
    for (size_t i = 0; i < SUM_FIELDS; i++)
        sums->of[i] += more->of[i];
}

/* One file under one module, over all ranks. */
struct file_sums {
    const struct module *module;
    const struct job_file *file;
    uint64_t rank_count;
    struct sums sums;
};

/* With `by_rank`, also adds each entry to its rank's item there. */
void sum_files(const struct io_job *job, struct sums by_rank[],
               void (*take)(const struct file_sums *file, void *context), void *context);
