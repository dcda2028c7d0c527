/* The `frames` table: a row for each run of each frame, in the order of the frames. */
#pragma once

#include "accel/model/walk.h"

struct frame_row {
    uint64_t frame, run, thread;
    const char *kernel; /* NULL in the one row of an empty runlist */
    struct kernel_design design;
    const char *arguments;
    uint64_t start, duration; /* the whole frame's */
    bool has_duration;
    const char *state;
    const char *wait, *error, *health; /* "" where there is none */
};

typedef void frame_row_observer(const struct frame_row *row, void *context);

void frame_rows(struct recording *recording, const struct accel_process *process,
                frame_row_observer *observe, void *context);
