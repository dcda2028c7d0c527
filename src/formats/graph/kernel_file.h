/* Reads a kernel from a file of weft's own or of another tool's, as docs/kernels.md and
 * docs/compilers.md describe.
 *
 * A reader for each syntax gives a `struct graph`, whose nodes and edges have only texts. A
 * dialect, which is a table, says what those mean, and that makes a draft of a kernel. A compiler's
 * graph is one iteration of a loop, so the draft's loop edges become carries and its predicates
 * selects. */
#pragma once

#include "formats/graph/graph.h"
#include "formats/graph/notes.h"

/* The kernel is named after the file. `simulation` is NULL for one that must be complete. Errors
 * name the file and the node or line. Free the kernel and `assumed` whether this fails or not.
 * Forks, so it is for weft's own programs only. */
bool kernel_read(const char *path, const struct simulated_on *simulation, struct kernel *kernel,
                 struct kernel_notes *notes, struct error *error);
/* The same for a graph that has been read. The kernel has no name. */
bool kernel_from_graph(const struct graph *graph, const struct simulated_on *simulation,
                       struct kernel *kernel, struct kernel_notes *notes, struct error *error);
