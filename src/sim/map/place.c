/* Anneals the nodes' sites towards short wires, those in loops above all. Only integers are used,
 * so a seed gives the same result on every machine. */
#include "sim/map/layout.h"

#include "base/random.h"
#include "base/range.h"

#include <stdlib.h>

enum {
    LOOP_WEIGHT = 4,
    HEAT_UNIT = 256,
    MOVES_PER_NODE = 60, /* at each temperature */
    MOST_MOVES = 200000,
};

struct neighbour {
    uint32_t node, weight;
};

struct placing {
    struct layout *layout;
    struct point {
        int row, column;
    } * points;                   /* of each site's tile */
    uint32_t *occupants;          /* of each site, or NO_INDEX */
    uint32_t *movable, count;     /* the nodes that have sites */
    struct neighbour *neighbours; /* a node's start at its `firsts`, and end at the next node's */
    uint32_t *firsts;
    uint64_t random;
};

struct spot spot_of(const struct mesh *mesh, uint32_t site)
{
    uint32_t rows = mesh->rows, columns = mesh->columns, at = site - tile_count(mesh);
    if (site < tile_count(mesh))
        return (struct spot){site, DIRECTIONS_OF_MESH};
    if (at < columns)
        return (struct spot){at, NORTH};
    if ((at -= columns) < rows)
        return (struct spot){at * columns + columns - 1, EAST};
    if ((at -= rows) < columns)
        return (struct spot){tile_count(mesh) - 1 - at, SOUTH};
    return (struct spot){(rows - 1 - (at - columns)) * columns, WEST};
}

static void list_neighbours(struct placing *work)
{
    const struct layout *layout = work->layout;
    const struct wire *end = layout->wires + layout->wire_count;
    for (const struct wire *wire = layout->wires; wire < end; wire++) {
        work->firsts[wire->from]++;
        work->firsts[wire->to]++;
    }
    for (uint32_t node = 1; node <= layout->kernel->node_count; node++)
        work->firsts[node] += work->firsts[node - 1];
    for (const struct wire *wire = layout->wires; wire < end; wire++) {
        uint32_t weight = wire->is_in_loop ? LOOP_WEIGHT : 1;
        work->neighbours[--work->firsts[wire->from]] = (struct neighbour){wire->to, weight};
        work->neighbours[--work->firsts[wire->to]] = (struct neighbour){wire->from, weight};
    }
}

static int64_t cost_of(const struct placing *work, uint32_t node)
{
    if (node == NO_INDEX)
        return 0;
    const uint32_t *sites = work->layout->sites;
    struct point here = work->points[sites[node]];
    int64_t cost = 0;
    for (uint32_t i = work->firsts[node]; i < work->firsts[node + 1]; i++) {
        struct point there = work->points[sites[work->neighbours[i].node]];
        cost += (int64_t)work->neighbours[i].weight *
                (abs(here.row - there.row) + abs(here.column - there.column));
    }
    return cost;
}

static void swap_sites(const struct placing *work, uint32_t a, uint32_t b)
{
    uint32_t first = work->occupants[a], second = work->occupants[b];
    work->occupants[a] = second;
    work->occupants[b] = first;
    if (first != NO_INDEX)
        work->layout->sites[first] = b;
    if (second != NO_INDEX)
        work->layout->sites[second] = a;
}

static uint32_t near(struct placing *work, int at, uint32_t reach, uint32_t size)
{
    uint32_t lowest = (uint32_t)at > reach ? (uint32_t)at - reach : 0;
    return lowest +
           random_below(&work->random, (uint32_t)min_u64((uint32_t)at + reach + 1, size) - lowest);
}

static uint32_t site_near(struct placing *work, uint32_t site, uint32_t reach)
{
    const struct mesh *mesh = &work->layout->mesh;
    uint32_t tiles = tile_count(mesh), ports = port_count(mesh);
    if (site >= tiles) {
        reach = (uint32_t)min_u64(2 * reach, ports);
        return tiles +
               (site - tiles + ports - reach + random_below(&work->random, 2 * reach + 1)) % ports;
    }
    uint32_t row = near(work, work->points[site].row, reach, mesh->rows);
    return row * mesh->columns + near(work, work->points[site].column, reach, mesh->columns);
}

static void try_move(struct placing *work, uint32_t heat)
{
    uint32_t node = work->movable[random_below(&work->random, work->count)];
    uint32_t from = work->layout->sites[node], to = site_near(work, from, 2 + heat / HEAT_UNIT);
    uint32_t other = work->occupants[to];
    int64_t before = cost_of(work, node) + cost_of(work, other);
    swap_sites(work, from, to);
    int64_t rise = cost_of(work, node) + cost_of(work, other) - before;
    /* The leading zeros of a random number fall off as Boltzmann's factor does. */
    uint64_t chance = random_next(&work->random) | 1;
    uint64_t allowance =
        (uint64_t)heat * (HEAT_UNIT * __builtin_clzll(chance) + chance % HEAT_UNIT);
    if (rise * HEAT_UNIT * HEAT_UNIT > (int64_t)allowance)
        swap_sites(work, from, to);
}

static void place_in_order(struct placing *work)
{
    struct layout *layout = work->layout;
    uint32_t tiles = tile_count(&layout->mesh), next[2] = {0, tiles};
    for (uint32_t site = 0; site < tiles + port_count(&layout->mesh); site++) {
        div_t place = div((int)spot_of(&layout->mesh, site).tile, (int)layout->mesh.columns);
        work->points[site] = (struct point){place.quot, place.rem};
        work->occupants[site] = NO_INDEX;
    }
    for (uint32_t i = 0; i < layout->kernel->node_count; i++) {
        uint32_t index = layout->order[i];
        const struct node *node = &layout->kernel->nodes[index];
        layout->sites[index] =
            is_placed(&layout->mesh, node) ? next[port_kind_of(node) < PORT_KINDS]++ : NO_INDEX;
        if (layout->sites[index] != NO_INDEX)
            work->occupants[layout->sites[index]] = work->movable[work->count++] = index;
    }
}

bool layout_place(struct layout *layout, struct error *error)
{
    const struct mesh *mesh = &layout->mesh;
    uint32_t node_count = layout->kernel->node_count, sites = tile_count(mesh) + port_count(mesh);
    struct placing work = {layout, .random = mesh->seed};
    ALLOCATE(&layout->allocations, layout->sites, node_count);
    ALLOCATE(&layout->allocations, work.points, sites);
    ALLOCATE(&layout->allocations, work.occupants, sites);
    ALLOCATE(&layout->allocations, work.movable, node_count);
    ALLOCATE(&layout->allocations, work.neighbours, 2 * layout->wire_count);
    ALLOCATE(&layout->allocations, work.firsts, node_count + 1);
    if (!allocations_check(&layout->allocations, error))
        return false;
    list_neighbours(&work);
    place_in_order(&work);
    uint64_t moves = min_u64((uint64_t)MOVES_PER_NODE * work.count, MOST_MOVES);
    for (uint32_t heat = HEAT_UNIT * (mesh->rows + mesh->columns) / 2; heat > HEAT_UNIT / 16;
         heat -= heat / 12)
        for (uint64_t move = 0; move < moves; move++)
            try_move(&work, heat);
    return true;
}
