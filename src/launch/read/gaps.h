/* What a recording says that it lacks, whichever layer it belongs to. */
#pragma once

#include "store/read/recording.h"

void recording_state_gaps(const struct recording *recording, struct messages *gaps);
