/* Only edges order the loads and stores of a kernel. Where one is missing, an access may overtake
 * one of an earlier iteration, and the result is wrong without a sign. So each element remembers
 * the latest iterations that read and changed it, and an access from an earlier one is a fault.
 *
 * A node's nth firing belongs to iteration n, unless it lies behind a branch. Then the branch notes
 * which iteration each of its tokens came from. Where streams of different paces meet, as in a loop
 * of `init` and `merge`, there are no iterations, and nothing is checked. */
#pragma once

#include "fabric/trace/design.h"
#include "sim/kernel/binding.h"

struct races {
    const struct kernel *kernel;
    uint16_t *paces;       /* of each node's firings; NULL if nothing is watched */
    uint32_t **iterations; /* for each pace: a ring with that of each token, or NULL */
    uint32_t iteration_mask;
    struct shadow {
        struct cell *cells; /* NULL unless the array is watched */
        uint32_t mask;
        unsigned cell_size; /* in units of address */
    } shadows[MAX_KERNEL_ARGUMENTS];
};

/* `races` starts as zeros. */
bool races_begin(struct races *races, const struct kernel *kernel, const struct design *design,
                 const struct invocation *invocation, struct allocations *allocations,
                 struct error *error);
/* Whether the node is a load or store that has to be checked. */
bool races_watch(const struct races *races, const struct node *node);
/* A branch's firing gives token `number` of one of its sides. */
void races_steer(const struct races *races, const struct node *branch, uint64_t firing,
                 unsigned side, uint32_t number);
/* A store `is_silent` if it leaves the element as it is. */
bool races_check(const struct races *races, const struct node *node, uint64_t firing,
                 uint32_t address, bool is_silent, struct error *error);
