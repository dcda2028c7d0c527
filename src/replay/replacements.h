/* Files that the user gives in place of arguments' bytes. */
#pragma once

#include "accel/model/walk.h"

#include <limits.h>

/* It holds no pointers, so that a replay can share it with its child. */
struct buffer_replacement {
    char argument[64]; /* its name or its index; or "#5", for wherever that buffer is one */
    char path[PATH_MAX];
};

/* Whether it stands for this argument of the run. */
bool replacement_fits(const struct buffer_replacement *replacement, const struct object *run,
                      uint32_t argument);

/* Fails unless it fits some frame, and kernels of only one design. */
bool replacement_check(const struct buffer_replacement *replacement, struct recording *recording,
                       const struct accel_process *processes, size_t count, struct error *error);
