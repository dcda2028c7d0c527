/* Routes each result as a tree over the links between switches, by negotiation: links may be
 * overbooked at first, and grow dearer with each round in which they are. */
#include "sim/map/layout.h"

#include "base/range.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    HOP_COST = 16,
    ROUNDS = 40,
    PATIENCE = 10, /* rounds with no fewer tracks lacking */
};

struct link {
    uint32_t users, history;
};

struct tile {
    uint64_t cost;
    uint32_t search, tree; /* the latest that reached it */
    uint32_t hop;          /* in that tree */
    enum direction arrival;
};

struct candidate {
    uint64_t estimate, cost;
    uint32_t tile;
};

struct routing {
    struct layout *layout;
    struct link *links; /* for each tile, those that leave it */
    struct tile *tiles;
    struct candidate *heap;
    size_t heap_size;
    struct bytes hops;
    uint32_t search, tree;
    uint64_t pressure;
};

static struct hop *hop_at(const struct routing *work, uint32_t index)
{
    return (struct hop *)work->hops.data + index;
}

static uint32_t hop_count(const struct routing *work)
{
    return (uint32_t)(work->hops.size / sizeof(struct hop));
}

/* NO_INDEX at the mesh's edge. */
static uint32_t beside(const struct mesh *mesh, uint32_t tile, enum direction direction)
{
    uint32_t row = tile / mesh->columns + (direction == SOUTH) - (direction == NORTH);
    uint32_t column = tile % mesh->columns + (direction == EAST) - (direction == WEST);
    return row < mesh->rows && column < mesh->columns ? row * mesh->columns + column : NO_INDEX;
}

static uint64_t distance(const struct mesh *mesh, uint32_t a, uint32_t b)
{
    return (uint64_t)abs((int)(a / mesh->columns) - (int)(b / mesh->columns)) +
           (uint64_t)abs((int)(a % mesh->columns) - (int)(b % mesh->columns));
}

/* Among equals, the one that has come furthest. */
static bool is_better(const struct candidate *a, const struct candidate *b)
{
    return a->estimate != b->estimate ? a->estimate < b->estimate : a->cost > b->cost;
}

static void reach(struct routing *work, uint32_t tile, uint64_t cost, enum direction arrival,
                  uint32_t goal)
{
    struct tile *at = &work->tiles[tile];
    if (at->search == work->search && at->cost <= cost)
        return;
    *at = (struct tile){cost, work->search, at->tree, at->hop, arrival};
    struct candidate new = {cost + HOP_COST * distance(&work->layout->mesh, tile, goal), cost,
                            tile};
    size_t place = work->heap_size++;
    for (; place > 0 && is_better(&new, &work->heap[(place - 1) / 2]); place = (place - 1) / 2)
        work->heap[place] = work->heap[(place - 1) / 2];
    work->heap[place] = new;
}

static struct candidate take_best(struct routing *work)
{
    struct candidate *heap = work->heap, best = heap[0], last = heap[--work->heap_size];
    size_t place = 0;
    for (size_t child; (child = 2 * place + 1) < work->heap_size; place = child) {
        child += child + 1 < work->heap_size && is_better(&heap[child + 1], &heap[child]);
        if (!is_better(&heap[child], &last))
            break;
        heap[place] = heap[child];
    }
    heap[place] = last;
    return best;
}

/* A* from all of the tree. Starting far from its root costs a little, to keep the latency down. */
static void search(struct routing *work, uint32_t root, uint32_t goal)
{
    const struct mesh *mesh = &work->layout->mesh;
    work->search++;
    work->heap_size = 0;
    for (uint32_t i = root; i < hop_count(work); i++)
        reach(work, hop_at(work, i)->tile, (uint64_t)hop_at(work, i)->depth * HOP_COST / 2, NORTH,
              goal);
    for (struct candidate best; (best = take_best(work)).tile != goal;) {
        for (enum direction way = NORTH;
             way < DIRECTIONS_OF_MESH && best.cost == work->tiles[best.tile].cost; way++) {
            uint32_t next = beside(mesh, best.tile, way);
            const struct link *link = &work->links[best.tile * DIRECTIONS_OF_MESH + way];
            uint64_t excess = range_size((struct range){mesh->tracks, link->users + 1});
            if (next != NO_INDEX && work->tiles[next].tree != work->tree)
                reach(work, next, best.cost + HOP_COST + link->history + excess * work->pressure,
                      way, goal);
        }
    }
}

static struct link *link_into(const struct routing *work, const struct hop *hop)
{
    uint32_t from = beside(&work->layout->mesh, hop->tile, hop->direction ^ 2);
    return &work->links[from * DIRECTIONS_OF_MESH + hop->direction];
}

/* Adds the way that the search found, from the tree to the goal. */
static bool grow_tree(struct routing *work, uint32_t goal)
{
    const struct mesh *mesh = &work->layout->mesh;
    uint32_t length = 0, fork = goal, first = hop_count(work);
    for (; work->tiles[fork].tree != work->tree; length++)
        fork = beside(mesh, fork, work->tiles[fork].arrival ^ 2);
    if (!bytes_extend(&work->hops, length * sizeof(struct hop)))
        return false;
    uint32_t depth = hop_at(work, work->tiles[fork].hop)->depth;
    for (uint32_t i = length, tile = goal; i-- > 0;) {
        struct tile *at = &work->tiles[tile];
        *hop_at(work, first + i) = (struct hop){
            tile, depth + i + 1, i ? first + i - 1 : work->tiles[fork].hop, at->arrival};
        link_into(work, hop_at(work, first + i))->users++;
        at->tree = work->tree;
        at->hop = first + i;
        tile = beside(mesh, tile, at->arrival ^ 2);
    }
    return true;
}

static uint32_t tile_of(const struct layout *layout, uint32_t node)
{
    return spot_of(&layout->mesh, layout->sites[node]).tile;
}

/* Gives the wire after those of the result, or NULL for lack of memory. Those in loops go first,
 * and so get the shortest ways. */
static struct wire *route_result(struct routing *work, struct wire *first)
{
    struct layout *layout = work->layout;
    uint32_t root = hop_count(work), tile = tile_of(layout, first->from);
    bytes_append(&work->hops, &(struct hop){tile, 0, NO_INDEX, NORTH}, sizeof(struct hop));
    work->tiles[tile].tree = ++work->tree;
    work->tiles[tile].hop = root;
    struct wire *end = first;
    while (end < layout->wires + layout->wire_count && is_same_result(end, first))
        end++;
    for (int loops = 1; loops >= 0 && !work->hops.failed; loops--) {
        for (struct wire *wire = first; wire < end; wire++) {
            uint32_t goal = tile_of(layout, wire->to);
            if (wire->is_in_loop != loops)
                continue;
            if (work->tiles[goal].tree != work->tree)
                search(work, root, goal);
            if (!grow_tree(work, goal))
                return NULL;
            wire->last_hop = work->tiles[goal].hop;
        }
    }
    return work->hops.failed ? NULL : end;
}

/* Takes up each tree of the round before as it routes that result again. */
static bool route_all(struct routing *work)
{
    struct layout *layout = work->layout;
    struct bytes earlier = work->hops;
    const struct hop *old = (const struct hop *)earlier.data;
    size_t old_count = hop_count(work), at = 0;
    work->hops = (struct bytes){0};
    struct wire *wire = layout->wires;
    while (wire && wire < layout->wires + layout->wire_count) {
        while (++at < old_count && old[at].before != NO_INDEX)
            link_into(work, &old[at])->users--;
        wire = route_result(work, wire);
    }
    bytes_free(&earlier);
    return wire;
}

/* Gives the tracks that are lacking, and the link that lacks most. */
static uint64_t raise_prices(struct routing *work, uint32_t *worst)
{
    const struct mesh *mesh = &work->layout->mesh;
    uint64_t lacking = 0;
    for (uint32_t i = 0; i < tile_count(mesh) * DIRECTIONS_OF_MESH; i++) {
        uint64_t excess = range_size((struct range){mesh->tracks, work->links[i].users});
        work->links[i].history += (uint32_t)excess * HOP_COST / 2;
        *worst = work->links[i].users > work->links[*worst].users ? i : *worst;
        lacking += excess;
    }
    work->pressure += work->pressure / 2;
    return lacking;
}

static bool negotiate(struct routing *work, bool *is_congested, struct error *error)
{
    static const char *const ways[] = {"north", "east", "south", "west"};
    const struct mesh *mesh = &work->layout->mesh;
    uint32_t worst = 0;
    uint64_t least = UINT64_MAX;
    for (unsigned round = 0, best_round = 0; round < ROUNDS && round - best_round < PATIENCE;
         round++) {
        if (!route_all(work))
            return fail(error, "out of memory");
        uint64_t lacking = raise_prices(work, &worst);
        if (lacking == 0)
            return true;
        best_round = lacking < least ? round : best_round;
        least = min_u64(least, lacking);
    }
    uint32_t tile = worst / DIRECTIONS_OF_MESH;
    *is_congested = true;
    return fail(error,
                "out of tracks: %" PRIu32 " routes need the link %s from the switch in row %" PRIu32
                ", column %" PRIu32 ", which has %" PRIu32 "; add tracks, enlarge the mesh, or try "
                "another seed",
                work->links[worst].users, ways[worst % DIRECTIONS_OF_MESH],
                tile / mesh->columns + 1, tile % mesh->columns + 1, mesh->tracks);
}

bool layout_route(struct layout *layout, bool *is_congested, struct error *error)
{
    struct routing work = {layout, .pressure = HOP_COST};
    struct allocations allocations = {0};
    uint32_t tiles = tile_count(&layout->mesh);
    ALLOCATE(&allocations, work.links, (size_t)tiles * DIRECTIONS_OF_MESH);
    ALLOCATE(&allocations, work.tiles, tiles);
    ALLOCATE(&allocations, work.heap, (size_t)tiles * (DIRECTIONS_OF_MESH + 1));
    *is_congested = false;
    bool ok = allocations_check(&allocations, error) && negotiate(&work, is_congested, error);
    layout->hop_count = hop_count(&work);
    if (ok && ALLOCATE(&layout->allocations, layout->hops, layout->hop_count) && work.hops.data)
        memcpy(layout->hops, work.hops.data, work.hops.size);
    bytes_free(&work.hops);
    allocations_free(&allocations);
    return ok && allocations_check(&layout->allocations, error);
}
