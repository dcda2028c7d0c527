/* The options of `weft replay`, as directions for the replay. */
#pragma once

#include "cli/common/cycle_options.h"
#include "cli/common/input.h"
#include "replay/supervisor/replay.h"

enum replay_option {
    REPLAY_ITERATIONS,
    REPLAY_OUTPUT,
    REPLAY_FORMAT,
    REPLAY_FORCE,
    /* Only for frames. */
    REPLAY_CUT,
    REPLAY_TYPE = REPLAY_CUT + CUT_OPTION_COUNT,
    REPLAY_TOLERANCE,
    REPLAY_XCLBIN,
    REPLAY_ELF,
    REPLAY_IMAGE,
    REPLAY_BUFFER,
    REPLAY_DEVICE,
    REPLAY_EMULATE,
    REPLAY_TIMEOUT,
    REPLAY_CYCLES,
    REPLAY_MESH,
    /* Only for storage, as are the filters after these. */
    REPLAY_STORAGE = REPLAY_MESH + MESH_OPTION_COUNT,
    REPLAY_WHAT_IF,
    REPLAY_PACE,
    REPLAY_WARM,
    REPLAY_KEEP,
    REPLAY_JOB,
};

struct replay_request {
    struct replay_options options;
    uint64_t devices[MOST_DEVICES]; /* to replay on, one after another */
    size_t device_count;
    bool emulates, simulates;
};

bool replay_read_options(const struct arguments *arguments, struct replay_request *request,
                         struct error *error);
/* Images are numbered as they are before any cut. */
bool replay_read_replacements(const struct arguments *arguments, const struct inventory *inventory,
                              struct directions *directions, struct error *error);
/* input_open, for a replay. */
bool replay_open_input(struct input *input, const struct arguments *arguments, char **paths,
                       bool is_cut, struct replay_request *request, struct error *error);
/* Reads an option as a number of iterations. */
bool option_iterations(const struct arguments *arguments, size_t option, uint64_t *iterations,
                       struct error *error);
/* -o takes a pattern, as it does for `weft record`. It may be NULL. */
bool replay_claim_recording(const char *pattern, char path[PATH_MAX], struct error *error);

/* Settles whatever was left to the input, and chooses the XRT and the device. */
bool replay_prepare(struct replay_request *request, struct input *input, struct error *error);
