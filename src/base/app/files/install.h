/* Finds weft's other parts, relative to the running program. */
#pragma once

#include "base/error.h"

#include <limits.h>

/* The path of `relative` under the prefix that holds bin/weft. Fails if nothing is there. */
bool install_find(const char *relative, char path[PATH_MAX], struct error *error);

/* Adds lib/weft/`library` to LD_PRELOAD, unless it is there, for the programs started later. */
bool install_preload(const char *library, struct error *error);
