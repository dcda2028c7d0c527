/* What the mapper's steps share. A mesh's tiles each have a switch and a processing element. Ports
 * lie in a ring around them, each on the switch beside it. */
#pragma once

#include "fabric/trace/design.h"
#include "sim/kernel/kernel.h"
#include "sim/map/mesh.h"

enum direction {
    NORTH,
    EAST,
    SOUTH,
    WEST,
    DIRECTIONS_OF_MESH,
};

/* An edge of the kernel's that needs a route: one that is no constant, and leaves its unit. */
struct wire {
    uint32_t from, result, to, operand;
    bool is_in_loop, closes_loop;
    uint32_t last_hop; /* at the tile of `to` */
};

/* A place in the tree of one result's routes. */
struct hop {
    uint32_t tile, depth;
    uint32_t before;          /* NO_INDEX at the root */
    enum direction direction; /* in which it left the hop before */
};

struct layout {
    const struct kernel *kernel;
    struct mesh mesh;
    struct wire *wires; /* by source and result */
    uint32_t wire_count;
    uint32_t *order; /* the nodes, each after those that feed it, but for wires that close a loop */

    uint32_t *sites; /* for each node that is placed: a tile, or after those a port */
    struct hop *hops;
    uint32_t hop_count;
    struct allocations allocations;
};

static inline uint32_t tile_count(const struct mesh *mesh)
{
    return mesh->rows * mesh->columns;
}

static inline uint32_t port_count(const struct mesh *mesh)
{
    return 2 * (mesh->rows + mesh->columns);
}

/* PORT_KINDS for a node that takes a processing element. */
static inline enum port_kind port_kind_of(const struct node *node)
{
    enum role role = node->operation->role;
    return role == ROLE_INPUT || role == ROLE_OUTPUT ? STREAM_PORT
           : is_access(node->operation)              ? MEMORY_PORT
                                                     : PORT_KINDS;
}

/* The operands that the node's unit takes from its own result register. */
static inline unsigned fed_operands(const struct mesh *mesh, const struct node *node)
{
    return mesh->has_feedback ? node->fed_back : 0;
}

/* The others are a part of their user's configuration. */
static inline bool is_placed(const struct mesh *mesh, const struct node *node)
{
    return !node->is_constant && !(mesh->has_feedback && node->is_only_feedback);
}

static inline bool is_routed(const struct layout *layout, const struct node *node, unsigned operand)
{
    return is_placed(&layout->mesh, node) && !(fed_operands(&layout->mesh, node) >> operand & 1) &&
           !layout->kernel->nodes[node->operands[operand].node].is_constant;
}

static inline bool is_same_result(const struct wire *a, const struct wire *b)
{
    return a->from == b->from && a->result == b->result;
}

struct spot {
    uint32_t tile;
    enum direction side; /* of that tile, for a port; else DIRECTIONS_OF_MESH */
};

/* Ports count clockwise, from the left of the top row. */
struct spot spot_of(const struct mesh *mesh, uint32_t site);

/* Finds the wires, their loops and the order. */
bool layout_wire(struct layout *layout, struct error *error);
/* The mesh has room for all the nodes. */
bool layout_place(struct layout *layout, struct error *error);
/* `*is_congested` says whether it failed for lack of tracks. */
bool layout_route(struct layout *layout, bool *is_congested, struct error *error);
