/* What a survey has to tell the user: faults in the program, and what the recording lacks. */
#pragma once

#include "accel/analysis/survey.h"
#include "base/app/findings.h"

/* `whole` is the duration of the jobs. */
void accel_findings(const struct accel_survey *survey, struct recording *recording, uint64_t whole,
                    struct findings *findings);

void accel_state_gaps(const struct accel_survey *survey, const struct recording *recording,
                      struct messages *gaps, struct messages *left_out);
/* Whether only some of the frames were to be recorded. */
bool accel_has_window(const struct recording *recording);
