/* The accelerator layer of a whole recording, added up. Every number that a command shows about it
 * comes from here. */
#pragma once

#include "accel/analysis/activity.h"
#include "accel/analysis/incidents.h"
#include "accel/analysis/inventory.h"
#include "base/app/quantiles.h"

/* The frames of one label and design. A frame's time runs from its start until the host saw it
 * finished, and only frames that completed are timed. */
struct frame_group {
    char *label;
    char *title; /* the label, with the designs if there are namesakes */
    struct designs designs;
    uint64_t key; /* its frames' */
    uint64_t frames, timed_frames, total_time, min_time, max_time;
    uint64_t single_runs; /* among the timed ones */
    struct quantiles times;
};

void frame_group_add_time(struct frame_group *group, uint64_t time);

static inline uint64_t mean_time(const struct frame_group *group)
{
    return group->timed_frames ? group->total_time / group->timed_frames : 0;
}

/* A frame that had not finished when the first one failed; or if none did, that never has. */
struct flight_entry {
    uint64_t frame, thread;
    char *label, *buffers;
    const char *state;
};

enum {
    FLIGHTS_LISTED = 64,
};

struct accel_survey {
    struct accel_process *processes;
    size_t process_count;
    struct inventory inventory;

    uint64_t frames, runs, threads, verifiable_frames;
    struct frame_group **groups; /* by total time, longest first */
    size_t group_count;
    struct device_activity activity;
    uint64_t longest_time; /* of a frame or a call */
    struct traffic buffers, uploads, downloads, copies, waits;
    struct traffic unchanged; /* among the uploads */
    struct buffer_row most_unchanged;

    struct incident_log incidents;
    struct flight_entry flights[FLIGHTS_LISTED]; /* the earliest */
    size_t flights_listed;
    uint64_t flight_count;
    bool has_times;      /* and transfers: XRT's own capture has neither */
    bool lacks_contents; /* so that `unchanged` is not known */
};

enum survey_depth {
    SURVEY_QUICK,
    SURVEY_FULL, /* also finds the verifiable frames, the unchanged uploads and every incident */
};

void accel_survey(struct accel_survey *survey, struct recording *recording,
                  enum survey_depth depth);
void accel_survey_free(struct accel_survey *survey);

/* The process that a frame falls to, even if it was left out; or NULL. */
const struct accel_process *process_of_frame(const struct accel_survey *survey, uint64_t frame);
