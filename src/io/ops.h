/* A job's traced operations, in memory that does not grow with them. */
#pragma once

#include "io/job.h"

struct traced_op {
    struct op op; /* with the job's times */
    const struct job_file *file;
    int64_t rank;
    uint64_t pid;
};

/* In the order in which they ended. */
void each_op(struct io_job *job, void (*take)(const struct traced_op *op, void *context),
             void *context);

const char *op_kind_name(unsigned kind);

/* One rank's reads and writes of one file, as Darshan's traces have them. */
struct transfer_group {
    const struct module *module;
    const struct job_file *file;
    int64_t rank;
    const char *host;
    uint64_t counts[DIRECTIONS];
};

struct segment {
    int64_t offset, length;
    double start, end;
    uint64_t thread;
    bool is_approximate;
};

struct transfer_observer {
    void (*begin)(const struct transfer_group *group, void *context);
    /* All the group's writes, and then its reads. `index` counts from 0 in each direction. */
    void (*take)(enum op_kind kind, uint64_t index, const struct segment *segment, void *context);
    void *context;
};

/* A long trace is sorted through a temporary file, which is why this may fail. */
bool each_transfer(struct io_job *job, const struct transfer_observer *observer,
                   struct error *error);
