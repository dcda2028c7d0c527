#pragma once

#include "base/findings.h"
#include "fabric/survey.h"

void fabric_findings(const struct fabric_survey *survey, struct findings *findings);
/* Of those, the broken rules of handshakes. */
void fabric_violations(const struct fabric_survey *survey, struct findings *findings);
