/* Reads an invocation's outcome and statistics. */
#pragma once

#include "fabric/read/invocations.h"

/* Falls back on counting whatever blocks there are. */
void fabric_read_outcome(struct recording *recording, const struct fabric_run *run,
                         struct run_outcome *outcome, struct statistics *statistics,
                         struct allocations *allocations, struct allocations *outcome_allocations);
/* Those of one invocation, which are put in `allocations`. */
void fabric_run_statistics(struct recording *recording, const struct fabric_run *run,
                           struct statistics *statistics, struct allocations *allocations);
