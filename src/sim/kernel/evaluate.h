/* Computes what a kernel computes, with no notion of time: edges hold any number of tokens. */
#pragma once

#include "sim/kernel/kernel.h"

/* What one of the kernel's arguments stands for. */
struct binding {
    uint8_t *data;
    uint64_t length; /* in elements */
    uint32_t scalar;
    uint64_t first; /* 0, unless the simulator sees a stream through a window that starts here */

    /* Set by the evaluation. */
    uint64_t reach;       /* one past the last element that was read or written */
    uint8_t *first_write; /* NULL if nothing was written */
};

struct invocation {
    struct binding bindings[MAX_KERNEL_ARGUMENTS];
    uint64_t count;
    /* Asked many times a second, if set; true ends the evaluation as a failure. */
    bool (*should_stop)(void *context);
    void *context;

    unsigned last_node; /* set by the evaluation: the node that fired last */
};

/* The count that the buffers suggest: the length of the shortest stream. */
uint64_t count_from_buffers(const struct kernel *kernel, const struct binding bindings[]);

/* Touches no memory outside the bindings. Errors name the node; what was written before stays. */
bool evaluate(const struct kernel *kernel, struct invocation *invocation, struct error *error);
