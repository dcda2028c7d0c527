/* Asks the dynamic loader for XRT's libraries and functions. Not for use inside the probe. */
#pragma once

#include "probe/xrt/edge.h"

#include <limits.h>

struct library_search {
    const char *name; /* the start of a file's name */
    char path[PATH_MAX];
};

/* Fills in the path, if the process has such a library. */
bool find_loaded(struct library_search *search);

/* The function that `symbol` would mean without the probe, or NULL. */
xrt_function *xrt_find(const char *symbol);
