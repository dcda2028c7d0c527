/* A baseline is a recording of the invocations' designs and statistics alone. The same runs always
 * give the same bytes, so it can be kept in a repository. */
#pragma once

#include "fabric/analysis/survey.h"

#include <stdio.h>

static inline bool is_baseline(const struct fabric_run *run)
{
    return run->start.filter.kinds == BRACKET_KINDS;
}

bool baseline_write(const struct fabric_survey *survey, FILE *stream, struct error *error);
