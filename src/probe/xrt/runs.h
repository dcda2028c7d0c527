#pragma once

#include "probe/xrt/objects.h"

/* The run that `call` uses. One whose making was not seen is taken on as a run of no known kernel,
 * so that its frames are still counted and timed. */
struct object *run_used(const struct call *call, struct handle handle);

/* Describes an argument of a run; NULL if XRT has not said. */
const struct parameter *run_parameter(const struct object *run, size_t index);

/* Binds an argument to a position in a buffer. To an address, the program had added `window`. */
void run_set_buffer(const struct call *call, struct object *run, const struct object *buffer,
                    uint64_t offset, uint64_t window, uint64_t mode);
