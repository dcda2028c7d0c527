/* Cuts a window of frames out of a recording, with what it needs to replay alone. Where the host
 * saw the bytes that an earlier frame computed, those are kept; elsewhere that frame is, as a
 * prelude. */
#pragma once

#include "accel/analysis/survey.h"
#include "accel/cut/needs.h"

/* The frames keep their numbers. */
bool accel_cut(struct recording *recording, const struct accel_survey *survey, struct range frames,
               enum prelude prelude, FILE *stream, struct error *error);
