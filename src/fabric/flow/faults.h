/* The faults that show in how the tokens of a sampled design flow. */
#pragma once

#include "base/app/findings.h"
#include "fabric/read/invocations.h"

void find_unanswered_requests(const struct mapped *mapped, struct findings *findings);
/* Inputs that starve, queues that grow, and tokens that vanish. */
void find_flow_faults(const struct mapped *mapped, struct findings *findings);
