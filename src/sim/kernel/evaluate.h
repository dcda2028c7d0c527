/* Computes what a kernel computes, with no notion of time: edges hold any number of tokens. */
#pragma once

#include "sim/kernel/binding.h"

/* Touches no memory outside the bindings. Errors name the node; what was written before stays. */
bool evaluate(const struct kernel *kernel, struct invocation *invocation, struct error *error);
