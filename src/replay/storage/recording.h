/* A replay as a recording, under the names that the files had in the original. */
#pragma once

#include "replay/storage/replay.h"

/* All hosts call it. Only host 0 has a stream, which its owner checks for errors. */
void storage_replay_write(const struct storage_replay *replay, const struct io_job *job, FILE *out);
