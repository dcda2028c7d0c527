/* Reads a kernel from a file of weft's own or of another tool's, as docs/kernels.md and
 * docs/compilers.md describe.
 *
 * A reader for each syntax gives a `struct graph`, whose nodes and edges have only texts. A
 * dialect, which is a table, says what those mean, and that makes a draft of a kernel. A compiler's
 * graph is one iteration of a loop, so the draft's loop edges become carries and its predicates
 * selects. */
#pragma once

#include "base/app/messages.h"
#include "sim/kernel/trip_count.h"
#include "sim/map/mesh.h"

/* The array of the loads and stores that name none. */
#define MEMORY_NAME "memory"

enum {
    LARGEST_MADE_UP = 100, /* and the least is 1, so that it can divide and be counted down */
};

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

/* The kernel is named after the file. `simulation` is NULL for one that must be complete. Errors
 * name the file and the node or line. Free the kernel and `assumed` whether this fails or not.
 * Forks, so it is for weft's own programs only. */
bool kernel_read(const char *path, const struct simulated_on *simulation, struct kernel *kernel,
                 struct kernel_notes *notes, struct error *error);
