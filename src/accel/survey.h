/* The accelerator layer of a whole recording, added up. Every number that a command shows about it
 * comes from here. */
#pragma once

#include "accel/describe.h"
#include "accel/inventory.h"
#include "accel/walk.h"

struct traffic {
    uint64_t count, bytes, time;
};

/* The frames of one label. A frame's time runs from its start until the host saw it finished, and
 * only frames that completed are timed. */
struct frame_group {
    char *label;
    uint64_t frames, timed_frames, total_time, min_time, max_time;
};

static inline uint64_t mean_time(const struct frame_group *group)
{
    return group->timed_frames ? group->total_time / group->timed_frames : 0;
}

/* How often something happened, and the details of the earliest case. */
struct incidents {
    uint64_t count, frame;
    char *subject, *detail, *health;
};

struct accel_survey {
    struct accel_process *processes;
    size_t process_count;
    struct inventory inventory;

    uint64_t frames, runs, threads, verifiable_frames;
    struct frame_group **groups; /* by total time, longest first */
    size_t group_count;
    uint64_t flight_time;  /* with at least one frame in flight */
    uint64_t longest_time; /* of a frame or a call */
    struct traffic buffers, uploads, downloads, copies, waits;

    struct incidents failed_frames, refused_frames, unfinished_frames, failed_calls;
    struct incidents unsynced_writes, racing_reads, unobserved_inputs;
    uint64_t unobserved_bytes, unexplained_addresses;
};

enum survey_depth {
    SURVEY_QUICK,
    SURVEY_WITH_VERIFIABLE, /* also counts verifiable_frames, which takes a second pass */
};

void accel_survey(struct accel_survey *survey, struct recording *recording,
                  enum survey_depth depth);
void accel_survey_free(struct accel_survey *survey);

/* Frames have the same key exactly when they have the same label. */
uint64_t label_key(const char *label);
