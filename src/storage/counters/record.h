/* A module's counters for one file and rank, and the rows that Darshan's parser prints for them. */
#pragma once

#include "storage/counters/job.h"

struct record {
    const struct module *module;
    const struct job_file *file;
    int64_t rank;
    bool has_lower_bounds; /* among the counts of its commonest sizes and strides */
    const union counter_value *values;
    size_t value_count;
};

typedef void record_taker(const struct record *record, void *context);

enum {
    LONGEST_COUNTER_NAME = 80,
};

enum shown_as {
    SHOWN_INTEGER,
    SHOWN_UNSIGNED,
    SHOWN_REAL,
    SHOWN_TEXT,
};

struct counter_row {
    const char *name;
    enum shown_as form;
    union counter_value value;
    const char *text;
};

typedef void counter_taker(const struct counter_row *row, void *context);

/* Integers named PREFIX0, PREFIX1 and so on. */
void each_numbered_counter(const char *prefix, const union counter_value values[], size_t count,
                           counter_taker *take, void *context);
