/* One of a recording's jobs while it is read: its streams, and their files. */
#pragma once

#include "stacks/read/stack_set.h"
#include "storage/counters/sums.h"
#include "store/read/recording.h"

enum {
    FILES_IN_PAGE = 32,
};

/* A row of names about a file whose own name may come later. */
struct file_fact {
    uint64_t fields[NAME_WIDTH];
    struct cursor tail;
};

/* Of the job's time, in order and apart. */
struct moments {
    struct range *items;
    size_t count;
};

struct captured_stream {
    const struct stream *stream;
    int64_t rank;
    size_t process; /* its position in the job */
    int64_t shift;  /* from its clock to the job's */
    struct job_file *first_files[FILES_IN_PAGE];
    const struct module **declared; /* by API; NULL until it declares one that is not fixed */
    const char **symbols;           /* by number */
    size_t symbol_count;
    struct file_fact *facts;
    size_t fact_count;
    struct idmap file_pages;           /* by the numbers that the process gave them */
    struct sums share;                 /* of the tallies that it gave up to be reduced */
    uint64_t progress[PROGRESS_WIDTH]; /* at its end; only if it has marks */
    struct moments chosen;             /* only if the job has a selection */
};

/* What sites.h keeps with a job. */
struct job_sites {
    struct idmap by_key;    /* of struct file_site */
    struct idmap by_file;   /* the first of a list, for each file and module */
    struct idmap processes; /* those that have samples there */
    struct file_site **all;
    size_t count;
};

struct capture {
    struct recording *recording;
    struct captured_stream *streams; /* by rank, then process */
    size_t stream_count;
    const struct process **processes; /* by position */
    size_t process_count;
    struct idmap hosts;      /* by rank */
    struct idmap movers;     /* the ranks that read or wrote a reduced file, by movers_key */
    uint64_t unknown_ops;    /* of APIs with no module, in the latest pass over the trace */
    size_t number;           /* of the job */
    bool is_foreign;         /* it was made from another tool's trace */
    bool has_only_trace;     /* so is that, or an excerpt */
    struct stack_set stacks; /* these two are read when they are first needed */
    struct job_sites *sites;
};

static inline uint64_t movers_key(const struct job_file *file, const struct module *module,
                                  size_t way)
{
    return ((uint64_t)file->position * MAX_MODULES + module->id) * DIRECTIONS + way;
}

/* Where the file is kept that the process gave this number. */
struct job_file **capture_file_slot(struct io_job *job, struct captured_stream *stream,
                                    uint64_t number);
/* A file whose name was lost gets one that says so. */
struct job_file *capture_file(struct io_job *job, struct captured_stream *stream, uint64_t number);

/* Each is NULL if the stream has not said, or not in a way that this version knows. */
const struct module *capture_module(const struct captured_stream *stream, uint64_t api);
const char *capture_symbol(const struct captured_stream *stream, uint64_t number);
const struct stack *capture_stack(struct io_job *job, const struct captured_stream *stream,
                                  uint64_t number);
/* Takes a row of names that is no file's. */
void capture_declare(struct io_job *job, struct captured_stream *stream, const uint64_t fields[],
                     struct cursor tail);

/* A time of the stream's clock, as one of the job's. */
static inline uint64_t job_time(const struct captured_stream *stream, uint64_t time)
{
    int64_t shifted = (int64_t)(time + (uint64_t)stream->shift);
    return shifted > 0 ? (uint64_t)shifted : 0;
}

static inline uint64_t job_moment(const struct captured_stream *stream, const struct op *op)
{
    return job_time(stream, moment_of(op->start, op->end));
}

/* Loads a chunk, or adds it to the damage. */
bool capture_load(struct capture *capture, const struct chunk *chunk, struct bytes *content);
void capture_note_malformed(struct capture *capture, const struct chunk *chunk);
