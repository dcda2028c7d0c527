/* The parts of `weft diff`. Each layer is compared once, and may be shown in both forms. */
#pragma once

#include "accel/analysis/changes.h"
#include "cli/common/input.h"
#include "fabric/analysis/changes.h"
#include "storage/read/changes.h"

struct comparison {
    struct input inputs[2];
    struct filter filter;
    struct tolerance tolerance, time_tolerance;
    bool ignores_timing; /* of cycles */

    struct storage_changes storage;
    struct frame_changes frames;
    struct fabric_changes cycles;
};

struct diff_layer {
    const char *name;
    bool (*is_in)(const struct input *input);
    bool (*compare)(struct comparison *comparison); /* returns whether it passes */
    void (*print_text)(const struct comparison *comparison);
    void (*print_json)(const struct comparison *comparison);
};

extern const struct diff_layer storage_layer, frames_layer, cycles_layer;

/* A table of numbers in A and B. */
struct change_row {
    const char *name;
    const uint64_t *values;
    struct short_text (*show)(uint64_t value);
    const char *unit; /* for JSON */
    bool is_tolerated;
};

void change_table_begin(struct table *table);
void change_table_print_row(struct table *table, const struct change_row *row);
/* Leaves its object open. */
void change_begin_json(const struct change_row *row);
void print_verdict(const struct comparison *comparison, const char *subject, bool is_same,
                   bool are_counts_tolerated, bool are_times_tolerated);
