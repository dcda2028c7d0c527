/* What a survey has to tell the user: faults in the program, and what the recording lacks. */
#pragma once

#include "accel/survey.h"

struct finding {
    const char *id;
    uint64_t count;
    char *text;
    const char *advice;
};

/* Returns the findings, gravest first. Free them with findings_free. */
struct finding *accel_findings(const struct accel_survey *survey, size_t *count);
void findings_free(struct finding *findings, size_t count);

void accel_state_gaps(const struct accel_survey *survey, struct messages *gaps);
