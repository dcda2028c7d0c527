/* The checks that are too slow for every reading. */
#pragma once

#include "accel/analysis/survey.h"

/* Adds to the recording's damage any stored data that does not match its hash, and any data that
 * events refer to and the recording lacks. Returns the number of events. */
uint64_t accel_audit(struct recording *recording, const struct accel_survey *survey);
