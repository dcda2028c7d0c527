/* A table that `weft dump` can print. */
#pragma once

#include "accel/typing.h"
#include "cli/input.h"

#define COLUMNS(columns) (columns), sizeof(columns) / sizeof *(columns)

struct dumping {
    const struct dump *dump;
    struct input *input;
    struct table table;
    bool is_as_darshan, has_failed;
    struct error error;
    struct filter filter;
    struct range frames;
    struct typing typing;
    /* While a job is being printed. */
    struct io_job *job;
    size_t job_number;
    void *state; /* the dump's own */
};

/* Each function is optional. */
struct dump {
    const char *name;
    const struct column *columns;
    size_t column_count;
    void (*print_job)(struct dumping *dumping);
    unsigned darshan_parts; /* as text, these of Darshan's layouts take the place of the columns */
    file_taker *take_file;  /* with the dumping as its context */
    void (*print_rest)(struct dumping *dumping);
    enum layer {
        LAYER_STORAGE,
        LAYER_ACCELERATOR,
        LAYER_FABRIC,
    } layer;
    const char *order; /* the column to sort by, unless the user names one */
};

extern const struct dump counters_dump, totals_dump, perf_dump, ops_dump, files_dump, folders_dump,
    containers_dump, jobs_dump, processes_dump, phases_dump, frames_dump, buffers_dump,
    transfers_dump, cycles_dump, nodes_dump, channels_dump, invocations_dump, tokens_dump,
    violations_dump;
