/* Opens recordings with their side files, and finds their processes, ranks and jobs. */
#pragma once

#include "store/read/recording.h"

/* `paths` ends with NULL. Their side files are read too. Close it, even on failure. */
bool recording_open(struct recording *recording, char *const paths[], enum scan_depth depth,
                    struct error *error);
