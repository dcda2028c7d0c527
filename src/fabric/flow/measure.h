/* Measures a sampled design's flow, in two passes over its cycles. */
#pragma once

#include "fabric/flow/flow.h"

/* Reads the design's cycles when it is first called. NULL unless the design is sampled and all of
 * those were stored. */
const struct flow *flow_of(const struct mapped *mapped);
