/* A table that `weft dump` can print. */
#pragma once

#include "cli/input.h"

#define COLUMNS(columns) (columns), sizeof(columns) / sizeof *(columns)

struct dump {
    const char *name;
    const struct column *columns;
    size_t column_count;
    void (*print)(struct input *input, struct table *table);
    /* Optional: as text, the layout of Darshan's parsers takes the place of the columns. */
    bool (*print_as_darshan)(struct input *input, struct error *error);
    bool is_of_accelerator;
    const char *order; /* the column to sort by, unless the user names one; optional */
};

extern const struct dump counters_dump, totals_dump, perf_dump, ops_dump, files_dump, folders_dump,
    processes_dump, phases_dump, frames_dump;
