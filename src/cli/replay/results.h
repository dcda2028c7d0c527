/* What `weft replay` prints. */
#pragma once

#include "cli/common/input.h"
#include "replay/supervisor/replay.h"

/* Returns the exit status that the results call for. */
int print_replay_results(const struct input *input, const struct replay *replay,
                         enum format format);
