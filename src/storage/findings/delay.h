/* Turns time in calls into time that the job waited for. Zeroed is none. */
#pragma once

#include "storage/counters/usage.h"
#include "storage/findings/findings.h"

/* A rule's verdict on one file. Zeroed is none. */
struct cost {
    uint64_t count;
    double time;
    enum {
        OF_CALLS,   /* the time in the calls concerned, added over the ranks */
        OF_MEAN,    /* likewise, where a slow rank does not add to the loss */
        OF_SLOWEST, /* the time of one rank, for which the others wait */
    } measure;
};

struct delay {
    double of_all;   /* on files that hold up all the ranks at once */
    double mean;     /* on the others, as if it were spread evenly */
    double greatest; /* on those, of the rank that has most */
    struct idmap by_rank;
    struct pool pool;
};

/* `is_for_all`: the ranks that use the file do so for all. Gives this file's own part. */
double delay_add(struct delay *delay, const struct job_analysis *analysis,
                 const struct file_usage *usage, bool is_for_all, struct cost cost);
/* Frees it. */
double delay_end(struct delay *delay);
