/* Places a kernel on a mesh and routes it. The same kernel, mesh and seed give the same design. */
#pragma once

#include "fabric/design.h"
#include "sim/kernel.h"
#include "sim/mesh.h"

enum {
    HOP_CAPACITY =
        2, /* of the buffer at a switch's output: enough to pass a token in every cycle */
};

/* The design's elements are the kernel's nodes but for the constants, then a FIFO before each
 * operand, then the switches in use. Its graph is the kernel, node for node. */
struct mapping {
    struct design design;
    struct mesh mesh; /* with nothing left to fit */
};

/* An error names the resource that ran out. Free the design whether this fails or not. */
bool map_kernel(const struct kernel *kernel, const struct mesh *mesh, struct mapping *mapping,
                struct error *error);
