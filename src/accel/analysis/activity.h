/* When frames were in flight, and the gaps between. The processes of a job on one host take turns
 * on its device, so their times are merged, and not added. */
#pragma once

#include "accel/analysis/buffers.h"

/* A time between two frames, in which none was in flight. */
struct idle_gap {
    uint64_t time, next_frame;
};

enum {
    LONGEST_GAPS = 10,
};

struct device_activity {
    uint64_t flight_time;                       /* with at least one frame in flight */
    struct traffic idle;                        /* its gaps; it has no bytes */
    struct idle_gap longest_gaps[LONGEST_GAPS]; /* the longest first; the unused have no time */
    size_t hosts;                               /* whose times are added, counted job by job */
};

/* A time in which a process always had a frame in flight. */
struct busy_stretch {
    struct range time;
    uint64_t first_frame;
    bool follows_skip; /* frames that were left out may have come before it */
};

/* Finds a process's stretches. Zeroed is the start. */
struct stretch_finder {
    struct busy_stretch open;
    bool is_in_flight;
};

/* Give it each step, and at the end NULL. Returns whether a stretch has ended. */
bool stretch_follow(struct stretch_finder *finder, const struct model *model,
                    const struct step *step, struct busy_stretch *ended);

/* Adds stretches in the order of their starts. `*busy_until` starts as 0 for each host. */
void activity_add(struct device_activity *activity, uint64_t *busy_until,
                  const struct busy_stretch *stretch);

/* Finds it anew for several processes, by walking them side by side. */
void activity_merge(struct device_activity *activity, struct recording *recording,
                    const struct accel_process *processes, size_t count);
