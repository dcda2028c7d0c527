/* Writes a trace for Perfetto, in the JSON of Chrome's trace events, as its parts come. */
#pragma once

#include "fabric/analysis/survey.h"
#include "timeline/intervals.h"

struct perfetto {
    const struct fabric_survey *fabric;
    uint64_t *run_starts; /* of each invocation's frame */
    struct idmap processes, tracks, runs_by_frame;
    uint64_t track_count;
    struct held_call *held;
    size_t held_count;
    struct pool pool;
};

void perfetto_begin(struct perfetto *trace, const struct fabric_survey *fabric, FILE *stream);
/* An interval_taker. */
void perfetto_add(const struct interval *interval, void *trace);
/* Before a job is closed. */
void perfetto_flush(struct perfetto *trace);
/* Call it after the frames. A cycle is drawn as a nanosecond, from the start of its frame; the
 * invocations of one kernel follow one another. */
void perfetto_add_cycles(struct perfetto *trace, const struct filter *filter);
void perfetto_end(struct perfetto *trace);

/* For this folder. */
struct perfetto_place {
    uint64_t process, track;
};

/* Leaves the event's object open. */
void perfetto_open_slice(struct perfetto_place place, struct range time, const char *category,
                         const char *name);
/* Names the track, or the process if there is none. */
void perfetto_name(struct perfetto_place place, const char *name);
