/* What a kernel runs on, and where its loads and stores go in that. */
#pragma once

#include "sim/kernel/kernel.h"

/* What one of the kernel's arguments stands for. */
struct binding {
    uint8_t *data;
    uint64_t length; /* in elements */
    uint32_t scalar;
    uint64_t first; /* 0, unless the simulator sees a stream through a window that starts here */
    bool is_made_up;

    /* Set by the run. */
    uint64_t reach;       /* one past the last element that was read or written */
    uint8_t *first_write; /* NULL if nothing was written */
};

struct invocation {
    struct binding bindings[MAX_KERNEL_ARGUMENTS];
    uint64_t count;
    /* For the simulator: some values are made up. So addresses wrap around, 0 divides as 1 does,
     * and no access is out of order. */
    bool is_made_up;
    /* Asked many times a second, if set; true ends the run as a failure. */
    bool (*should_stop)(void *context);
    void *context;

    unsigned last_node; /* set by the run: the node that fired last */
};

/* The count that the buffers suggest: the length of the shortest stream. */
uint64_t count_from_buffers(const struct kernel *kernel, const struct binding bindings[]);

/* Finds what an address leads to, among elements of the node's own datatype, and notes that it was
 * reached. */
bool binding_locate(struct binding *binding, const struct node *node, uint32_t address, bool wraps,
                    uint64_t *index, struct error *error);

/* Gives each node that is constant its value. Errors name the node. */
bool find_constants(const struct kernel *kernel, const struct invocation *invocation,
                    uint32_t values[], struct error *error);
