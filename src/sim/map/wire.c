#include "sim/map/layout.h"

#include <stdlib.h>

static int by_source(const void *left, const void *right)
{
    const struct wire *a = left, *b = right;
    const uint32_t keys[][2] = {
        {a->from, b->from}, {a->result, b->result}, {a->to, b->to}, {a->operand, b->operand}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

/* Which nodes lead to which, as a row of bits for each. */
struct reach {
    uint64_t *bits;
    size_t words;
};

static bool leads_to(const struct reach *reach, uint32_t from, uint32_t to)
{
    return reach->bits[from * reach->words + to / 64] >> to % 64 & 1;
}

static void find_reach(const struct layout *layout, const struct reach *reach)
{
    for (const struct wire *wire = layout->wires; wire < layout->wires + layout->wire_count; wire++)
        reach->bits[wire->from * reach->words + wire->to / 64] |= 1ULL << wire->to % 64;
    for (uint32_t via = 0; via < layout->kernel->node_count; via++)
        for (uint32_t from = 0; from < layout->kernel->node_count; from++)
            for (size_t i = 0; i < reach->words && leads_to(reach, from, via); i++)
                reach->bits[from * reach->words + i] |= reach->bits[via * reach->words + i];
}

/* `waiting` starts as zeros. */
static void sort_nodes(struct layout *layout, uint32_t waiting[], uint32_t first_wire[])
{
    const struct wire *wires = layout->wires;
    uint32_t placed = 0;
    for (uint32_t w = layout->wire_count; w-- > 0;) {
        waiting[wires[w].to] += !wires[w].closes_loop;
        first_wire[wires[w].from] = w;
    }
    for (uint32_t node = 0; node < layout->kernel->node_count; node++)
        if (waiting[node] == 0)
            layout->order[placed++] = node;
    for (uint32_t i = 0; i < placed; i++)
        for (uint32_t w = first_wire[layout->order[i]];
             w < layout->wire_count && wires[w].from == layout->order[i]; w++)
            if (!wires[w].closes_loop && --waiting[wires[w].to] == 0)
                layout->order[placed++] = wires[w].to;
}

bool layout_wire(struct layout *layout, struct error *error)
{
    const struct kernel *kernel = layout->kernel;
    struct reach reach = {.words = (kernel->node_count + 63) / 64};
    uint32_t *waiting, *first_wire;
    ALLOCATE(&layout->allocations, layout->wires, MAX_OPERANDS * kernel->node_count);
    ALLOCATE(&layout->allocations, layout->order, kernel->node_count);
    ALLOCATE(&layout->allocations, reach.bits, reach.words * kernel->node_count);
    ALLOCATE(&layout->allocations, waiting, kernel->node_count);
    ALLOCATE(&layout->allocations, first_wire, kernel->node_count);
    if (!allocations_check(&layout->allocations, error))
        return false;
    for (uint32_t to = 0; to < kernel->node_count; to++) {
        for (uint32_t operand = 0; operand < kernel->nodes[to].operand_count; operand++) {
            struct source source = kernel->nodes[to].operands[operand];
            if (is_routed(layout, &kernel->nodes[to], operand))
                layout->wires[layout->wire_count++] =
                    (struct wire){source.node, source.result, to, .operand = operand};
        }
    }
    qsort(layout->wires, layout->wire_count, sizeof *layout->wires, by_source);
    find_reach(layout, &reach);
    for (struct wire *wire = layout->wires; wire < layout->wires + layout->wire_count; wire++) {
        wire->is_in_loop = leads_to(&reach, wire->to, wire->from);
        wire->closes_loop =
            wire->is_in_loop && may_close_loop(&kernel->nodes[wire->to], wire->operand);
    }
    sort_nodes(layout, waiting, first_wire);
    return true;
}
