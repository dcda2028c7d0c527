/* All of one module's records, added up over any number of jobs. Zeroed is empty. */
#pragma once

#include "storage/counters/totals.h"

struct common_size {
    uint64_t size, count;
};

struct module_sums {
    uint64_t job_count;
    union counter_value
        values[MAX_COUNTERS]; /* of the counters that add up; -1 if one is unknown */
    struct file_count files[FILE_CATEGORIES];
    int64_t bytes;
    double time;           /* of the slowest rank of any job, as `dump perf` has it */
    bool has_lower_bounds; /* among the counts of the sizes */
    struct idmap sizes;
    struct pool pool;
};

static inline bool adds_up(const struct counter *counter)
{
    return counter->rule <= RULE_OPENS || counter->rule == RULE_FORM || counter->rule == RULE_TIME;
}

void module_sums_add(struct module_sums *sums, const struct io_job *job,
                     const struct module *module);
/* Among those that the records name as their own commonest. The unused have no count. */
void module_common_sizes(const struct module_sums *sums, struct common_size top[COMMON_VALUES]);
void module_sums_free(struct module_sums *sums);
