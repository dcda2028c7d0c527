/* Whether the loader would preload a library into a program. Safe in the child of a vfork. */
#pragma once

#include "base/error.h"

#include <limits.h>

/* Along PATH. */
bool program_find(const char *name, char path[PATH_MAX]);

/* With `is_searched`, a bare name is looked for along PATH. A program that could not be started at
 * all counts as observable. */
bool program_is_observable(const char *name, bool is_searched, struct error *why_not);
