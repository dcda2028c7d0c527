/* A job as `darshan-parser` and `darshan-dxt-parser` lay it out, for the scripts that read them. */
#pragma once

#include "input/input.h"

enum darshan_part {
    PART_RECORDS = 1 << 0,
    PART_TOTALS = 1 << 1,
    PART_FILE_COUNTS = 1 << 2,
    PART_PERFORMANCE = 1 << 3,
    PART_TRACE = 1 << 4,
};

/* Each job's header, and these parts. */
bool darshan_print_input(struct input *input, unsigned parts, struct error *error);
