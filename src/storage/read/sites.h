/* Where in the program a recorded job made its storage calls. */
#pragma once

#include "stacks/read/site_sums.h"
#include "storage/read/captured.h"

/* The calls of one kind that a process made on a file, with one stack. */
struct file_site {
    struct site_sum sum;
    const struct job_file *file; /* NULL stands for all that have no samples */
    const struct module *module;
    size_t process;
    int64_t rank;
};

/* With the figures scaled to the counters. Calls that others stand for are left out. */
void each_site(struct io_job *job, void (*take)(const struct file_site *site, void *context),
               void *context);

struct site_query {
    uint32_t kinds; /* a bit for each op_kind, and for SITE_OF_FAILURES */
    enum figure by;
    bool of_formats; /* the calls of HDF5 and the like, and not those beneath them */
    bool (*is_wanted)(const struct file_site *site, const void *context);
    const void *context;
    double fair_time; /* for each byte; only the time beyond that counts */
};

bool site_is_on_file(const struct file_site *site, const void *file);

/* The call site that has most of them, which the caller frees; or NULL. */
char *busiest_site(struct io_job *job, const struct site_query *query);
