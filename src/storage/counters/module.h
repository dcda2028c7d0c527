/* All the modules that this program knows. Any thread may use these functions. */
#pragma once

#include "storage/counters/module_table.h"

/* NULL for an id that has no records. */
const struct module *module_with_id(unsigned id);
/* In the order of their ids: NULL gives the first, and comes after the last. */
const struct module *module_after(const struct module *module);
/* As in "heatmap:MPIIO" and "X_MPIIO". */
const char *module_trace_name(const struct module *module);
/* NULL if there is none. */
const struct module *module_named(const char *name);
/* Adds a module for as long as the program runs, unless an equal one is there. If another has its
 * name, it gets "#2" after that. NULL once there are MAX_MODULES. */
const struct module *module_declare(const char *name, unsigned traits,
                                    const struct counter counters[], size_t count);
/* The position of the first counter with this rule and field, or -1. */
int module_find(const struct module *module, enum counter_rule rule, unsigned field);
