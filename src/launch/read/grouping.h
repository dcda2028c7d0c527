/* Puts a recording's streams in order, on one calendar, and finds their processes, ranks and jobs.
 */
#pragma once

#include "store/read/recording.h"

void group_streams(struct recording *recording);
