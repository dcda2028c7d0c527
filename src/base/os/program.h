/* Whether the loader would preload a library into a program. Safe in the child of a vfork. */
#pragma once

#include "base/error.h"

#include <limits.h>

/* Along PATH. */
bool program_find(const char *name, char path[PATH_MAX]);

enum program_kind {
    PROGRAM_IS_MISSING, /* or cannot be started */
    PROGRAM_IS_OBSERVABLE,
    PROGRAM_IS_LOADER,     /* which may only list libraries */
    PROGRAM_NEEDS_TRACING, /* of its system calls */
    PROGRAM_IS_PRIVILEGED, /* and would lose its rights if it were traced */
    PROGRAM_IS_FOREIGN,    /* of 32 bits, or for another processor */
};

/* With `is_searched`, a bare name is looked for along PATH. `gap` gets a text for the last three
 * kinds. */
enum program_kind program_inspect(const char *name, bool is_searched, struct error *gap);
