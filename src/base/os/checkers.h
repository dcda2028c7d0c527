/* What Valgrind's tools must be told of the probe. Outside them, this costs next to nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool checkers_are_running(void);

/* Race detectors know no atomic operations, which order the accesses to this memory. */
void checkers_ignore_races(const void *start, size_t size);
