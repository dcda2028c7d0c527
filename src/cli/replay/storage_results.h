/* What `weft replay --storage` prints. */
#pragma once

#include "cli/common/input.h"
#include "replay/storage/replay.h"

void print_storage_replay(const struct input *input, const struct io_job *job,
                          const struct storage_replay *replay, enum format format);
