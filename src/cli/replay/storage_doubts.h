/* What a replay of storage had to assume or leave out, in words. */
#pragma once

#include "replay/storage/replay.h"

/* Of an operation or a step. */
const char *replayed_kind_name(unsigned kind);

void state_assumptions(const struct storage_replay *replay, const struct io_job *job,
                       struct messages *messages);
void state_omissions(const struct storage_replay *replay, struct messages *messages);
