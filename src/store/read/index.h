/* Finds the chunks and streams of a recording's files, and what is damaged. */
#pragma once

#include "base/containers/idmap.h"
#include "store/read/recording.h"

/* `paths` ends with NULL. Leaves out the streams whose ids are in `strangers`. Close the recording,
 * even on failure. */
bool recording_index(struct recording *recording, char *const paths[],
                     const struct idmap *strangers, enum scan_depth depth, struct error *error);
