/* A switch's ports are its tracks to the north, east, south and west, and then three for each of
 * what it serves: its processing element, and the ports on those four sides. */
#include "sim/map/netlist.h"

#include <inttypes.h>

struct building {
    const struct layout *layout;
    struct design *design;
    uint32_t *switches;     /* the element at each tile */
    uint32_t *tracks_taken; /* of each link */
    uint32_t *arrivals;     /* the channel into each hop */
};

static const char *copy_of(struct design *design, const char *text)
{
    return allocate_text(&design->allocations, "%s", text);
}

/* Rows and columns count from 1, which leaves 0 to the ports. */
static void locate(struct element *element, const struct mesh *mesh, struct spot spot)
{
    element->row = 1 + spot.tile / mesh->columns + (spot.side == SOUTH) - (spot.side == NORTH);
    element->column = 1 + spot.tile % mesh->columns + (spot.side == EAST) - (spot.side == WEST);
}

static void add_units(struct building *work)
{
    const struct layout *layout = work->layout;
    struct design *design = work->design;
    uint32_t ordinals[2] = {0};
    for (uint32_t i = 0; i < layout->kernel->node_count; i++) {
        const struct node *node = &layout->kernel->nodes[i];
        design->nodes[design->count.nodes++] = (struct graph_node){
            is_placed(&layout->mesh, node) ? design->count.elements : NO_INDEX,
            copy_of(design, node->name),
            is_unknown(node->operation) ? copy_of(design, node->opcode) : node->operation->name};
        if (!is_placed(&layout->mesh, node))
            continue;
        enum port_kind port = port_kind_of(node);
        struct element *unit =
            design_add_element(design, port == PORT_KINDS                    ? ELEMENT_UNIT
                                       : port == MEMORY_PORT                 ? ELEMENT_MEMORY_PORT
                                       : node->operation->role == ROLE_INPUT ? ELEMENT_INPUT
                                                                             : ELEMENT_OUTPUT);
        locate(unit, &layout->mesh, spot_of(&layout->mesh, layout->sites[i]));
        unit->has_own_states = true;
        unit->name = design->nodes[i].name;
        unit->operation = design->nodes[i].operation;
        unit->component =
            allocate_text(&design->allocations, "%s_%" PRIu32 "_%" PRIu32,
                          port == PORT_KINDS ? "pe" : "port", unit->row, unit->column);
        unit->latency = latency_of(&layout->mesh, node);
        unit->depth = port == PORT_KINDS ? NO_INDEX : layout->mesh.ports[port].outstanding;
        unit->ordinal = port == STREAM_PORT ? ordinals[unit->kind]++ : NO_INDEX;
    }
}

static void add_fifos(struct building *work)
{
    const struct layout *layout = work->layout;
    struct design *design = work->design;
    for (const struct wire *wire = layout->wires; wire < layout->wires + layout->wire_count;
         wire++) {
        const struct element *unit = &design->elements[design->nodes[wire->to].element];
        struct element *fifo = design_add_element(design, ELEMENT_FIFO);
        fifo->name =
            allocate_text(&design->allocations, "%s.in%" PRIu32, unit->name, wire->operand);
        fifo->row = unit->row;
        fifo->column = unit->column;
        fifo->latency = 1;
        fifo->depth = layout->kernel->nodes[wire->to].operands[wire->operand].depth
                          ?: layout->mesh.fifo_depth;
    }
}

static void add_switches(struct building *work)
{
    const struct layout *layout = work->layout;
    for (uint32_t i = 0; i < layout->hop_count; i++)
        work->switches[layout->hops[i].tile] = true;
    for (uint32_t tile = 0; tile < tile_count(&layout->mesh); tile++) {
        if (!work->switches[tile])
            continue;
        struct element *element = design_add_element(work->design, ELEMENT_SWITCH);
        locate(element, &layout->mesh, (struct spot){tile, DIRECTIONS_OF_MESH});
        element->name = allocate_text(&work->design->allocations, "sw_%" PRIu32 "_%" PRIu32,
                                      element->row, element->column);
        element->latency = 1;
        work->switches[tile] = element->id;
    }
}

static uint32_t connect(struct design *design, struct channel ends)
{
    struct channel *channel = design_add_channel(design);
    ends.name = ends.edges = "";
    ends.edge = NO_INDEX;
    *channel = ends;
    return design->count.channels - 1;
}

static uint32_t local_port(const struct layout *layout, uint32_t node, uint32_t port)
{
    enum direction side = spot_of(&layout->mesh, layout->sites[node]).side;
    return DIRECTIONS_OF_MESH * layout->mesh.tracks +
           MAX_OPERANDS * ((side + 1) % (DIRECTIONS_OF_MESH + 1)) + port;
}

/* `root` is the tree's first hop. Gives the next tree's. */
static uint32_t connect_tree(struct building *work, const struct wire *wire, uint32_t root)
{
    const struct layout *layout = work->layout;
    uint32_t tracks = layout->mesh.tracks, i = root;
    work->arrivals[root] = connect(
        work->design,
        (struct channel){
            work->design->nodes[wire->from].element, wire->result,
            work->switches[layout->hops[root].tile], local_port(layout, wire->from, wire->result),
            NO_INDEX, .capacity = capacity_of(&layout->mesh, &layout->kernel->nodes[wire->from])});
    while (++i < layout->hop_count && layout->hops[i].before != NO_INDEX) {
        const struct hop *hop = &layout->hops[i];
        uint32_t from = layout->hops[hop->before].tile;
        uint32_t track = work->tracks_taken[from * DIRECTIONS_OF_MESH + hop->direction]++;
        work->arrivals[i] = connect(
            work->design,
            (struct channel){work->switches[from], hop->direction * tracks + track,
                             work->switches[hop->tile], (hop->direction ^ 2) * tracks + track,
                             work->arrivals[hop->before], .capacity = HOP_CAPACITY});
    }
    return i;
}

static void connect_operand(struct building *work, const struct wire *wire, uint32_t fifo)
{
    const struct layout *layout = work->layout;
    struct design *design = work->design;
    const struct hop *last = &layout->hops[wire->last_hop];
    uint32_t *steps = design->steps + design->count.steps;
    design->edges[design->count.edges++] = (struct graph_edge){
        wire->from, wire->to, wire->operand, wire->result, design->count.steps, last->depth + 3};
    design->count.steps += last->depth + 3;
    for (uint32_t hop = wire->last_hop; hop != NO_INDEX; hop = layout->hops[hop].before)
        steps[layout->hops[hop].depth] = work->arrivals[hop];
    steps[last->depth + 1] =
        connect(design, (struct channel){work->switches[last->tile],
                                         local_port(layout, wire->to, wire->operand), fifo, 0,
                                         work->arrivals[wire->last_hop], .capacity = HOP_CAPACITY});
    steps[last->depth + 2] =
        connect(design, (struct channel){fifo, 0, design->nodes[wire->to].element, wire->operand,
                                         NO_INDEX, .capacity = design->elements[fifo].depth});
}

static void add_edges_without_routes(const struct layout *layout, struct design *design)
{
    const struct kernel *kernel = layout->kernel;
    for (uint32_t to = 0; to < kernel->node_count; to++)
        for (uint32_t k = 0; k < kernel->nodes[to].operand_count; k++)
            if (!is_routed(layout, &kernel->nodes[to], k))
                design->edges[design->count.edges++] = (struct graph_edge){
                    kernel->nodes[to].operands[k].node, to, k, 0, design->count.steps, 0};
}

bool netlist_build(struct layout *layout, struct design *design, struct error *error)
{
    uint32_t nodes = layout->kernel->node_count, wires = layout->wire_count, steps = 0;
    for (uint32_t w = 0; w < wires; w++)
        steps += layout->hops[layout->wires[w].last_hop].depth + 3;
    struct building work = {layout, .design = design};
    ALLOCATE(&layout->allocations, work.switches, tile_count(&layout->mesh));
    ALLOCATE(&layout->allocations, work.tracks_taken,
             tile_count(&layout->mesh) * DIRECTIONS_OF_MESH);
    ALLOCATE(&layout->allocations, work.arrivals, layout->hop_count);
    struct design_sizes room = {nodes + wires + layout->hop_count, layout->hop_count + 2 * wires,
                                nodes, nodes * MAX_OPERANDS, steps};
    if (!allocations_check(&layout->allocations, error) || !design_create(design, room, error))
        return false;
    design->kernel = copy_of(design, layout->kernel->name);
    design->settings = "";
    design->rows = layout->mesh.rows + 2;
    design->columns = layout->mesh.columns + 2;
    add_units(&work);
    uint32_t first_fifo = design->count.elements;
    add_fifos(&work);
    add_switches(&work);
    for (uint32_t w = 0, root = 0; w < wires; w++) {
        if (w == 0 || !is_same_result(&layout->wires[w - 1], &layout->wires[w]))
            root = connect_tree(&work, &layout->wires[w], root);
        connect_operand(&work, &layout->wires[w], first_fifo + w);
    }
    add_edges_without_routes(layout, design);
    return design_finish(design, error);
}
