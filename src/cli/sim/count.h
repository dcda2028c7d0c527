#pragma once

#include "cli/sim/sources.h"

/* That of the inputs; else of a compiler's loop; else of the shortest array that was given. `given`
 * is NULL unless the user gave one. */
bool find_count(struct kernel_data *data, const uint64_t *given, struct error *error);
