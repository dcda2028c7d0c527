#pragma once

#include "probe/xrt/objects.h"

/* The run that `call` uses. One whose making was not seen is taken on as a run of no known kernel,
 * so that its frames are still counted and timed. */
struct object *run_used(const struct call *call, struct handle handle);
