/* Which block of a sampled design would raise its throughput if it were faster, and by how much. */
#pragma once

#include "fabric/flow/verdict.h"

/* False if too few tokens have moved. */
bool rates_judge(const struct mapped *mapped, const struct flow *flow, struct verdict *verdict);

/* Whether its channel is in use in nearly every cycle. */
bool is_saturated(const struct flow *flow, const struct verdict *verdict);

/* The cycles that it needs for its tokens when it waits for nothing. */
double busy_time(const struct stage *stage);
/* The mean cycles that a token stays in it; 0 if that is not known. */
double latency_of(const struct stage *stage);
