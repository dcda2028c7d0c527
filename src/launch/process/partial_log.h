/* A job that is to leave a Darshan log is recorded as any other, in LOG.ID.darshan_partial. Each
 * process that may be its last tries to finish the log: see cli/convert/finish_log.h. That succeeds
 * once the recording is whole. Nothing here allocates. */
#pragma once

#include "launch/process/darshan_setup.h"

#define LOG_ENDING ".darshan"
#define PARTIAL_ENDING LOG_ENDING "_partial"
#define FINISH_LOG_PROGRAM "weft-finish-log"

/* Makes the name of this job's recording out of a log's. False if there is no room. */
bool partial_log_name(char *name, size_t size);
bool is_partial_log(const char *path);

/* An output's pattern for what Darshan's settings ask for; false if they name no place. */
bool partial_log_pattern(const struct darshan_setup *setup, char *pattern, size_t size);

/* For a process outside any launch: whether it named this recording, perhaps before an exec. */
bool partial_log_is_own(const char *path);
