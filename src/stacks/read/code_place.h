/* What a stack frame stands for. */
#pragma once

#include "stacks/record/rows.h"

/* Either text may be empty. */
struct source_line {
    const char *function, *path;
    uint64_t line;
};

struct code_place {
    enum stack_row_kind kind;
    const char *module; /* these three are of native code */
    uint64_t identity, address;
    /* The first is the innermost; it was inlined into the others. None until it has been looked up.
     */
    struct source_line *lines;
    size_t line_count;
    bool is_stored; /* the recording has those */
};
