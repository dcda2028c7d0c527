#pragma once

#include "base/app/findings.h"
#include "fabric/analysis/survey.h"

void fabric_findings(const struct fabric_survey *survey, struct findings *findings);
/* Of those, the broken rules of handshakes. */
void fabric_violations(const struct fabric_survey *survey, struct findings *findings);
/* And those that say that a sampled design, or a part of it, will not go on. */
void fabric_hangs(const struct fabric_survey *survey, struct findings *findings);
