/* What goes into the reading of a kernel besides its file, and what comes out besides the kernel.
 */
#pragma once

#include "base/app/messages.h"
#include "base/random.h"
#include "sim/kernel/trip_count.h"
#include "sim/map/mesh.h"

/* The array of the loads and stores that name none. */
#define MEMORY_NAME "memory"

enum {
    LARGEST_MADE_UP = 100, /* and the least is 1, so that it can divide and be counted down */
};

static inline uint32_t make_up_number(uint64_t *random)
{
    return 1 + random_below(random, LARGEST_MADE_UP);
}

/* For a kernel that is to be simulated. */
struct simulated_on {
    const struct mesh *mesh; /* has the seed, and latencies for operations that weft lacks */
    bool may_assume;         /* what the graph leaves out */
};

struct kernel_notes {
    bool is_loop; /* a compiler's, whose count does not follow from its arrays */
    struct exit_test exit;
    struct messages assumed;
};
