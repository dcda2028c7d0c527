/* LOOM's statistics, as lines of text or as JSON. Only those on the whole run are taken: its
 * counters for nodes do not count cycles. */
#pragma once

#include "fabric/trace/run.h"

/* Fills in the configuration and the facts, the ending and its message, and the cycles in all. */
bool read_stat(const char *path, struct run_start *start, struct run_outcome *outcome,
               uint64_t *cycles, struct allocations *allocations, struct error *error);

/* In lines of "key: value"; "" if there is none. */
const char *stat_value(const char *lines, const char *key, struct allocations *allocations);
