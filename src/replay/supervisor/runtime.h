/* Chooses the XRT to replay with. The recording has no say in that. */
#pragma once

#include "base/error.h"

#include <limits.h>

struct runtime {
    char library[PATH_MAX]; /* a path, or a name for the loader to search for */
    char folder[PATH_MAX];
    char loader[PATH_MAX]; /* empty unless the XRT brings its own */
};

/* May change the environment for the child. */
bool runtime_choose(struct runtime *runtime, struct error *error);
