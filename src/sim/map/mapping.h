/* Places a kernel on a mesh and routes it. The same kernel, mesh and seed give the same design. */
#pragma once

#include "fabric/trace/design.h"
#include "sim/kernel/kernel.h"
#include "sim/map/mesh.h"

/* The design's elements are the kernel's nodes that are placed, then a FIFO before each
 * operand, then the switches in use. Its graph is the kernel, node for node. */
struct mapping {
    struct design design;
    struct mesh mesh; /* with nothing left to fit */
};

/* An error names the resource that ran out. Free the design whether this fails or not. */
bool map_kernel(const struct kernel *kernel, const struct mesh *mesh, struct mapping *mapping,
                struct error *error);

/* By its name or its number; or NULL. */
struct element *fifo_called(const struct design *design, const char *name);
void set_fifo_depth(struct design *design, struct element *fifo, uint32_t depth);
/* Gives the FIFOs the depths that the mesh names, and states its settings in the design. One mesh
 * may serve several kernels, so a name that is not in this one is passed over. */
bool mapping_apply_settings(struct mapping *mapping, struct error *error);
