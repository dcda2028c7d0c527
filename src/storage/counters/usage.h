/* How a job used each file under one module, over all its ranks, in one form for tallies and for
 * the records of a log. */
#pragma once

#include "storage/counters/job.h"

struct rank_load {
    int64_t rank;
    uint64_t time, bytes;
};

struct file_usage {
    const struct module *module;
    const struct job_file *file;
    uint64_t fields[TALLY_SHOWN_FIELDS]; /* those that are added, and TALLY_MAX_BYTE */
    uint64_t rank_count;
    struct rank_load slowest;
    const char *container;             /* "" outside DAOS */
    const union counter_value *values; /* of its first record, if it comes from a log */
    bool is_nested, has_nested; /* all its calls are known to be another module's; some are */
};

typedef void usage_taker(const struct file_usage *usage, void *context);

void each_usage(const struct io_job *job, const struct module *module, usage_taker *take,
                void *context);

/* Of a field that has one for each direction. */
static inline uint64_t both_ways(const struct file_usage *usage, enum tally_field field)
{
    return usage->fields[field + OP_READ] + usage->fields[field + OP_WRITE];
}

static inline uint64_t usage_time(const struct file_usage *usage)
{
    return both_ways(usage, TALLY_TIME) + usage->fields[TALLY_META_TIME];
}
