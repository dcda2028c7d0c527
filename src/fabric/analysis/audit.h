/* Checks the ordering rules of cycle traces, and their statistics against their events. */
#pragma once

#include "fabric/analysis/survey.h"

/* Adds what is wrong to the recording's damage. Returns the number of events. */
uint64_t fabric_audit(const struct fabric_survey *survey);
