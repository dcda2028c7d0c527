#include "fabric/trace/design.h"

#include <stdlib.h>

enum {
    EDGES_NAMED = 4, /* on one channel */
};

const char *const element_kind_names[ELEMENT_KINDS] = {
    "boundary_input", "boundary_output", "function_unit", "spatial_sw", "temporal_sw",
    "add_tag",        "map_tag",         "del_tag",       "fifo",       "memory",
    "extmemory",      "temporal_pe",     "unknown"};

const char *const protocol_names[PROTOCOLS] = {"", "AXI4", "AXI-Lite", "APB", "Wishbone", "Avalon"};
const char *const bus_kind_names[BUS_KINDS] = {"read", "write", "both"};

bool design_create(struct design *design, struct design_sizes room, struct error *error)
{
    *design = (struct design){.kernel = "", .settings = ""};
    ALLOCATE(&design->allocations, design->elements, room.elements);
    ALLOCATE(&design->allocations, design->channels, room.channels);
    ALLOCATE(&design->allocations, design->nodes, room.nodes);
    ALLOCATE(&design->allocations, design->edges, room.edges);
    ALLOCATE(&design->allocations, design->steps, room.steps);
    return allocations_check(&design->allocations, error);
}

struct element *design_add_element(struct design *design, enum element_kind kind)
{
    uint32_t index = design->count.elements++;
    design->elements[index] = (struct element){
        index, kind, false, NO_INDEX, NO_INDEX, NO_INDEX, NO_INDEX, NO_INDEX, "", "", "", {0}, {0}};
    return &design->elements[index];
}

struct channel *design_add_channel(struct design *design)
{
    struct channel *channel = &design->channels[design->count.channels++];
    *channel =
        (struct channel){NO_INDEX, 0, NO_INDEX, 0, NO_INDEX, NO_INDEX, "", NO_INDEX, .edges = ""};
    return channel;
}

void design_number_ports(struct design *design)
{
    for (struct channel *c = design->channels; c < design->channels + design->count.channels; c++) {
        c->from_port = c->from == NO_INDEX ? 0 : design->elements[c->from].channel_count[OUTPUTS]++;
        c->to_port = c->to == NO_INDEX ? 0 : design->elements[c->to].channel_count[INPUTS]++;
    }
    for (uint32_t e = 0; e < design->count.elements; e++)
        memset(design->elements[e].channel_count, 0, sizeof design->elements[e].channel_count);
}

void design_free(struct design *design)
{
    allocations_free(&design->allocations);
}

static bool is_none_or_below(uint32_t index, uint32_t count)
{
    return index == NO_INDEX || index < count;
}

static bool has_valid_indexes(const struct design *design)
{
    const struct design_sizes *count = &design->count;
    bool ok = true;
    for (uint32_t i = 0; i < count->elements; i++)
        ok &= design->elements[i].kind < ELEMENT_KINDS;
    for (const struct channel *c = design->channels; c < design->channels + count->channels; c++)
        ok &= is_none_or_below(c->from, count->elements) &&
              is_none_or_below(c->to, count->elements) &&
              (c->feeder == NO_INDEX ||
               (c->feeder < count->channels && design->channels[c->feeder].to == c->from));
    for (uint32_t i = 0; i < count->nodes; i++)
        ok &= is_none_or_below(design->nodes[i].element, count->elements);
    for (uint32_t i = 0; i < count->channels; i++)
        ok &= design->channels[i].clock == 0 || design->channels[i].clock < design->clock_count;
    for (uint32_t i = 0; i < design->bus_count; i++) {
        const struct bus_link *bus = &design->buses[i];
        ok &= bus->protocol < PROTOCOLS && bus->kind < BUS_KINDS &&
              bus->channels[REQUEST] < count->channels &&
              is_none_or_below(bus->channels[WRITE_DATA], count->channels) &&
              is_none_or_below(bus->channels[RESPONSE], count->channels);
    }
    uint64_t routed = 0;
    for (const struct graph_edge *e = design->edges; e < design->edges + count->edges; e++) {
        ok &= e->from < count->nodes && e->to < count->nodes && e->first_step == routed;
        routed += e->step_count;
    }
    for (uint32_t i = 0; i < count->steps; i++)
        ok &= design->steps[i] < count->channels;
    return ok && routed == count->steps;
}

static uint32_t port_of(const struct channel *channel, enum side side)
{
    return side == INPUTS ? channel->to_port : channel->from_port;
}

struct ordering {
    const struct channel *channels;
    enum side side;
};

static int by_end_and_port(const void *left, const void *right, void *context)
{
    const struct ordering *by = context;
    const struct channel *a = by->channels + *(const uint32_t *)left,
                         *b = by->channels + *(const uint32_t *)right;
    uint64_t first = (uint64_t)end_of(a, by->side) << 32 | port_of(a, by->side),
             second = (uint64_t)end_of(b, by->side) << 32 | port_of(b, by->side);
    return first != second ? (first > second) - (first < second) : (a > b) - (a < b);
}

static void list_channels(struct design *design, enum side side)
{
    uint32_t *order, count = design->count.channels;
    if (!ALLOCATE(&design->allocations, order, count))
        return;
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, by_end_and_port,
            &(struct ordering){design->channels, side});
    for (uint32_t i = 0; i < count && end_of(&design->channels[order[i]], side) != NO_INDEX; i++) {
        struct element *element = &design->elements[end_of(&design->channels[order[i]], side)];
        if (element->channel_count[side]++ == 0)
            element->channels[side] = order + i;
    }
}

static void name_edges(struct design *design)
{
    uint32_t *carried;
    if (!ALLOCATE(&design->allocations, carried, design->count.channels))
        return;
    for (uint32_t e = 0; e < design->count.edges; e++) {
        const struct graph_edge *edge = &design->edges[e];
        for (uint32_t i = edge->first_step; i < edge->first_step + edge->step_count; i++) {
            struct channel *channel = &design->channels[design->steps[i]];
            uint32_t before = carried[design->steps[i]]++;
            channel->edge = before ? channel->edge : e;
            if (before < EDGES_NAMED)
                channel->edges = allocate_text(
                    &design->allocations, "%s%s%.64s->%.64s", channel->edges, before ? " " : "",
                    design->nodes[edge->from].name, design->nodes[edge->to].name);
            else if (before == EDGES_NAMED)
                channel->edges = allocate_text(&design->allocations, "%s ...", channel->edges);
        }
    }
}

static const char *name_or_outside(const struct design *design, uint32_t element)
{
    return element == NO_INDEX ? "outside" : design->elements[element].name;
}

bool design_finish(struct design *design, struct error *error)
{
    if (!has_valid_indexes(design))
        return fail(error, "the design refers to parts that it does not have");
    list_channels(design, INPUTS);
    list_channels(design, OUTPUTS);
    name_edges(design);
    for (struct channel *c = design->channels; c < design->channels + design->count.channels; c++) {
        c->is_name_derived = !*c->name;
        if (c->is_name_derived)
            c->name = allocate_text(&design->allocations, "%.80s:%u->%.80s:%u",
                                    name_or_outside(design, c->from), c->from_port,
                                    name_or_outside(design, c->to), c->to_port);
    }
    return allocations_check(&design->allocations, error);
}

const struct channel *design_channel_at(const struct design *design, const struct element *element,
                                        enum side side, uint32_t port)
{
    for (uint32_t i = 0; i < element->channel_count[side]; i++)
        if (port_of(&design->channels[element->channels[side][i]], side) == port)
            return &design->channels[element->channels[side][i]];
    return NULL;
}

bool is_setting_key(const char *name)
{
    for (; *name; name++)
        if ((unsigned char)*name <= ' ' || strchr("!\"#$&'()*:;<=>?[\\]`{|}~", *name))
            return false;
    return true;
}
