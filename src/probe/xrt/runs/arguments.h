/* What a run's arguments are bound to. */
#pragma once

#include "probe/xrt/objects.h"

/* Describes an argument of a run; NULL if XRT has not said. */
const struct parameter *run_parameter(const struct object *run, size_t index);
/* 1 + the memory group that the kernel wants for the call's argument; or 0. */
uint64_t wanted_group(const struct call *call, const struct object *run);

/* Notes the buffer of the call's argument, 0 for a scalar. False if it cannot be recorded. */
bool run_bind(const struct call *call, struct object *run, uint64_t buffer);
/* Binds an argument to a position in a buffer. To an address, the program had added `window`. */
void run_set_buffer(const struct call *call, struct object *run, const struct object *buffer,
                    uint64_t offset, uint64_t window, uint64_t mode);
