/* What differs between the frames of two runs, which are matched by their numbers. */
#pragma once

#include "accel/analysis/survey.h"
#include "base/app/tolerance.h"

struct measure_change {
    char *name;
    uint64_t values[2];
    enum {
        IN_CALLS,
        IN_BYTES,
        IN_TIME
    } unit;
    bool is_tolerated;
};

struct frame_changes {
    uint64_t frames[2];
    uint64_t compared; /* frames of which both runs read the same results back */
    uint64_t different, different_outputs;
    char *first; /* NULL if no frame differs; then: */
    uint64_t first_frame;
    char *first_output;              /* NULL if no output differs */
    struct measure_change *measures; /* the counts that differ, and all the times */
    size_t measure_count;
    bool is_same; /* in all but times */
    bool are_counts_tolerated, are_times_tolerated;
};

/* A difference in a frame is never tolerated. */
void frame_changes_find(struct frame_changes *changes, struct recording *const recordings[2],
                        const struct accel_survey *const surveys[2], const struct tolerance *counts,
                        const struct tolerance *times);
void frame_changes_free(struct frame_changes *changes);
