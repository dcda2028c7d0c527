#pragma once

#include "base/findings.h"
#include "fabric/survey.h"

void fabric_findings(const struct fabric_survey *survey, struct findings *findings);
