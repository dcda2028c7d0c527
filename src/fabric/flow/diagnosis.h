/* Puts the verdict on a sampled design into words, with advice that fits what is there. */
#pragma once

#include "fabric/flow/cause.h"
#include "fabric/read/invocations.h"

void diagnose_sampled(const struct mapped *mapped, struct bottleneck *found);
