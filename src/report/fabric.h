/* The page's designs, their statistics, and the cycles that it plays back. */
#pragma once

#include "fabric/analysis/survey.h"

void fabric_write(const struct fabric_survey *survey, const struct filter *filter);

/* The cycles that a page has room for, if all are of this design. */
uint64_t playback_budget(const struct fabric_run *run);
/* These are of one invocation, which shares the page's budget with `share - 1` others. */
void playback_write(const struct fabric_survey *survey, const struct fabric_run *run,
                    const struct filter *filter, size_t share);
void levels_write(const struct fabric_survey *survey, const struct fabric_run *run,
                  const struct filter *filter, size_t share);
