/* Finds what sets a design's pace. */
#pragma once

#include "fabric/flow/cause.h"
#include "fabric/read/invocations.h"

extern const char *const cause_names[CAUSES];

struct bottleneck bottleneck_find(const struct mapped *mapped);
void bottleneck_free(struct bottleneck *bottleneck);
