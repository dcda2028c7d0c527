/* A job's traced operations, in memory that does not grow with them. */
#pragma once

#include "storage/counters/job.h"

struct traced_op {
    struct op op; /* with the job's times */
    const struct module *module;
    const struct job_file *file;
    int64_t rank;
    uint64_t pid, thread; /* 0 if unknown */
    /* Each is NULL if there is none, or it is not known. */
    const struct module *parent;
    const struct job_file *other_file;
    const char *function, *site;
    size_t process; /* in a recording, its position in the job */
    const struct captured_stream *stream;
    const struct stack *stack;
};

typedef void op_taker(const struct traced_op *op, void *context);

/* A recording's in the order in which they ended; a log's as they stand in it. */
bool each_op(struct io_job *job, op_taker *take, void *context, struct error *error);

const char *op_kind_name(unsigned kind);
/* "ENOENT"; NULL if there is no error, or it has no name. */
const char *op_error_name(const struct op *op);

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
    uint64_t thread; /* 0 if unknown */
    bool is_approximate;
};

/* For a job's `each_transfer`. That fails if a long trace needs a temporary file, and cannot have
 * it. */
struct transfer_observer {
    void (*begin)(const struct transfer_group *group, void *context);
    /* All the group's writes, and then its reads. `index` counts from 0 in each direction. */
    void (*take)(enum op_kind kind, uint64_t index, const struct segment *segment, void *context);
    void *context;
};

/* Those that the job's selection chooses. */
bool each_transfer(struct io_job *job, const struct transfer_observer *observer,
                   struct error *error);

struct op op_of_segment(enum op_kind kind, const struct segment *segment);
/* A log has no phases. */
bool log_selects_moment(const struct io_job *job, const struct op *op);
