/* Runs a recording's frames again and verifies their outputs. XRT runs in a child, one for each
 * recorded process in turn, so that a hang or a crash in a driver becomes a result. */
#pragma once

#include "accel/analysis/survey.h"
#include "replay/shared_state.h"
#include "replay/supervisor/runtime.h"

struct replay_options {
    struct runtime runtime;
    struct directions directions;
    uint64_t timeout;          /* for any one call */
    struct short_text imports; /* the path of the recording that weft has made of XRT's captures */
};

enum replay_end {
    REPLAY_COMPLETE,
    REPLAY_FAILED,
    REPLAY_HUNG,
    REPLAY_INTERRUPTED,
};

struct replay {
    enum replay_end end;
    struct error cause; /* unless complete */
    int status;         /* of the last child, as from waitpid */
    struct shared_state *shared;
    struct frame_group *groups; /* the times, in the order of the survey's */
    size_t group_count;
    struct idmap by_key;
    uint64_t duration;
};

uint64_t replay_default_timeout(const struct accel_survey *survey);

/* Fails only if it could not begin. Otherwise free the replay. */
bool replay_run(struct replay *replay, const struct recording *recording,
                const struct accel_survey *survey, const struct replay_options *options,
                struct error *error);
void replay_free(struct replay *replay);
