/* Places a kernel on a mesh and routes it. The same kernel, mesh and seed give the same design. */
#pragma once

#include "fabric/trace/design.h"
#include "sim/kernel/kernel.h"
#include "sim/map/mesh.h"

/* The design's elements are the kernel's nodes but for the constants, then a FIFO before each
 * operand, then the switches in use. Its graph is the kernel, node for node. */
struct mapping {
    struct design design;
    struct mesh mesh; /* with nothing left to fit */
};

/* An error names the resource that ran out. Free the design whether this fails or not. */
bool map_kernel(const struct kernel *kernel, const struct mesh *mesh, struct mapping *mapping,
                struct error *error);
