/* Turns a routed layout into the elements and channels of a design. */
#pragma once

#include "sim/map/layout.h"

static inline uint32_t latency_of(const struct mesh *mesh, const struct node *node)
{
    enum port_kind kind = port_kind_of(node);
    return kind < PORT_KINDS ? mesh->ports[kind].latency : mesh_latency_of(mesh, node);
}

/* Of the buffer behind each of a node's results: for the tokens under way, and one more. */
static inline uint32_t capacity_of(const struct mesh *mesh, const struct node *node)
{
    enum port_kind kind = port_kind_of(node);
    return 1 + (kind < PORT_KINDS ? mesh->ports[kind].outstanding : latency_of(mesh, node));
}

bool netlist_build(struct layout *layout, struct design *design, struct error *error);
