/* The parts of `weft diff`. Each prints its layer, and returns whether that passes. */
#pragma once

#include "cli/input.h"
#include "fabric/changes.h"

struct comparison {
    struct input inputs[2];
    struct filter filter;
    struct tolerance tolerance;
    enum format format;
};

bool diff_cycles(struct comparison *comparison);
