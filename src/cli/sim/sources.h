/* Where each of a kernel's arguments comes from, and goes. */
#pragma once

#include "formats/graph/notes.h"

#include <stdio.h>

enum assignment {
    GIVE_INPUT,
    GIVE_OUTPUT,
    GIVE_PARAM,
    GIVE_SIZE,
    ASSIGNMENTS,
};

struct kernel_data {
    struct invocation invocation; /* first, so that a pointer to it is one to all this */
    const struct kernel *kernel;
    struct kernel_notes notes;
    bool may_make_up; /* what has no file or value */
    uint64_t random;
    struct data_source {
        const char *given[ASSIGNMENTS];
        FILE *raw;
        uint64_t count;
        bool is_made_up;
    } sources[MAX_KERNEL_ARGUMENTS];
};
