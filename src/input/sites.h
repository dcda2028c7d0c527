/* A job's call sites, in storage and in XRT. */
#pragma once

#include "stacks/read/site_sums.h"
#include "storage/counters/job.h"

struct call_site {
    const struct site_sum *sum;
    const char *module, *operation;
    const char *file; /* NULL for XRT */
    double own_share; /* of its time: for a format's call, what is not in calls beneath it */
};

/* All is valid until `take` returns. Gives their number. */
size_t visit_call_sites(struct io_job *job,
                        void (*take)(const struct call_site *site, void *context), void *context);
/* The same, for one who has asked for them: if there are none, that is stated. */
void each_call_site(struct io_job *job, void (*take)(const struct call_site *site, void *context),
                    void *context);
