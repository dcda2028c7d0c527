/* The counters of Darshan's modules, as its logs of format 3.41 have them. */
#pragma once

#include "storage/counters/module_table.h"

/* By id. One that has no records has no name. */
extern const struct module darshan_modules[DARSHAN_MODULES];
