#include "sim/run/races.h"

#include "base/range.h"
#include "fabric/trace/run.h"

#include <inttypes.h>

/* Which iterations a stream has tokens for. After these come two for each node that is a branch's
 * condition: the iterations in which it holds, and the others. */
enum pace {
    ANY_PACE, /* a constant's, or not found yet */
    NO_PACE,
    EVERY_ITERATION,
    BRANCHED,
};

enum {
    /* Accesses race only while both are under way, so a large array can share cells. */
    MOST_CELLS = 1 << 20,
};

/* The order of two accesses matters only if one of them changes the element. */
enum effect {
    READS_IT,
    KEEPS_IT,
    CHANGES_IT,
    EFFECTS,
};

struct cell {
    uint32_t place;
    uint32_t ends[EFFECTS]; /* one past the latest iteration that had each */
    uint16_t nodes[EFFECTS];
};

static uint16_t pace_of_side(const struct node *node, unsigned side)
{
    return (uint16_t)(BRANCHED + 2 * node->operands[0].node + side);
}

static uint16_t pace_of_operand(const struct races *races, const struct node *node, unsigned i)
{
    struct source source = node->operands[i];
    const struct node *from = &races->kernel->nodes[source.node];
    uint16_t pace = races->paces[source.node];
    return from->operation->role == ROLE_BRANCH && pace > NO_PACE
               ? pace_of_side(from, source.result)
               : pace;
}

static uint16_t common_pace(uint16_t a, uint16_t b)
{
    return a == ANY_PACE ? b : b == ANY_PACE || a == b ? a : NO_PACE;
}

static uint16_t pace_of_node(const struct races *races, const struct node *node)
{
    enum role role = node->operation->role;
    uint16_t pace = node_is_counted(races->kernel, node) ? EVERY_ITERATION : ANY_PACE;
    for (unsigned i = 0; i < node->operand_count; i++) {
        uint16_t other = pace_of_operand(races, node, i);
        /* A merge that ends an if and its else is back at the pace of their condition. */
        if (role == ROLE_MERGE && i > 0)
            other = other == ANY_PACE || other == pace_of_side(node, i - 1) ? ANY_PACE : NO_PACE;
        pace = common_pace(pace, other);
    }
    return node->is_constant ? ANY_PACE : pace;
}

/* A pace only ever changes towards NO_PACE, so this ends. */
static void find_paces(const struct races *races)
{
    const struct kernel *kernel = races->kernel;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (unsigned i = 0; i < kernel->node_count; i++) {
            uint16_t *pace = &races->paces[kernel->order[i]], before = *pace;
            *pace = common_pace(before, pace_of_node(races, &kernel->nodes[kernel->order[i]]));
            has_changed |= *pace != before;
        }
    }
}

static uint32_t mask_for(uint64_t count)
{
    uint32_t mask = 0;
    while (mask + 1ULL < count && mask < UINT32_MAX)
        mask = 2 * mask + 1;
    return mask;
}

/* One node's accesses are in order, so it takes two, and a store among them. */
static bool add_shadow(struct races *races, unsigned argument, uint64_t length,
                       struct allocations *allocations)
{
    const struct kernel *kernel = races->kernel;
    struct shadow *shadow = &races->shadows[argument];
    unsigned accesses = 0, per_element = 1;
    shadow->cell_size = sizeof(uint32_t);
    for (const struct node *node = kernel->nodes; node < kernel->nodes + kernel->node_count;
         node++) {
        if (!is_access(node->operation) || node->argument != argument)
            continue;
        accesses++;
        shadow->cell_size = min_u64(shadow->cell_size, node->is_flat ? node->datatype->size : 1);
        per_element = node->is_flat ? sizeof(uint32_t) / shadow->cell_size : 1;
    }
    shadow->mask = mask_for(min_u64(min_u64(length, MOST_CELLS) * per_element, MOST_CELLS));
    return accesses > 1 && kernel->arguments[argument].is_written &&
           ALLOCATE(allocations, shadow->cells, shadow->mask + 1);
}

bool races_begin(struct races *races, const struct kernel *kernel, const struct design *design,
                 const struct invocation *invocation, struct allocations *allocations,
                 struct error *error)
{
    bool is_needed = false;
    races->kernel = kernel;
    for (unsigned i = 0; i < kernel->argument_count && !invocation->is_made_up; i++)
        is_needed |= add_shadow(races, i, invocation->bindings[i].length, allocations);
    if (!is_needed || !ALLOCATE(allocations, races->paces, kernel->node_count) ||
        !ALLOCATE(allocations, races->iterations, BRANCHED + 2 * kernel->node_count))
        return allocations_check(allocations, error);
    find_paces(races);
    uint64_t room = kernel->node_count; /* for all the tokens between a branch and an access */
    for (uint32_t c = 0; c < design->count.channels; c++)
        room += design->channels[c].capacity;
    races->iteration_mask = mask_for(min_u64(room, invocation->count + kernel->node_count));
    for (const struct node *node = kernel->nodes; node < kernel->nodes + kernel->node_count; node++)
        for (unsigned side = 0; node->operation->role == ROLE_BRANCH && side < MAX_RESULTS; side++)
            if (!races->iterations[pace_of_side(node, side)])
                ALLOCATE(allocations, races->iterations[pace_of_side(node, side)],
                         races->iteration_mask + 1ULL);
    return allocations_check(allocations, error);
}

static uint16_t pace_of(const struct races *races, const struct node *node)
{
    return races->paces ? races->paces[node - races->kernel->nodes] : NO_PACE;
}

bool races_watch(const struct races *races, const struct node *node)
{
    return is_access(node->operation) && races->shadows[node->argument].cells &&
           pace_of(races, node) > NO_PACE;
}

static uint32_t iteration_of(const struct races *races, const struct node *node, uint64_t firing)
{
    const uint32_t *ring = races->iterations[pace_of(races, node)];
    return ring ? ring[firing & races->iteration_mask] : (uint32_t)firing;
}

void races_steer(const struct races *races, const struct node *branch, uint64_t firing,
                 unsigned side, uint32_t number)
{
    if (pace_of(races, branch) > NO_PACE)
        races->iterations[pace_of_side(branch, side)][number & races->iteration_mask] =
            iteration_of(races, branch, firing);
}

static bool is_later(uint32_t end, const struct node *node, uint32_t other_end,
                     const struct node *other)
{
    return end != other_end ? end > other_end
                            : other->instruction && node->instruction > other->instruction;
}

bool races_check(const struct races *races, const struct node *node, uint64_t firing,
                 uint32_t address, bool is_silent, struct error *error)
{
    const struct shadow *shadow = &races->shadows[node->argument];
    const uint32_t end = iteration_of(races, node, firing) + 1;
    const enum effect own = node->operation->role == ROLE_LOAD ? READS_IT
                            : is_silent                        ? KEEPS_IT
                                                               : CHANGES_IT;
    uint32_t place = address / shadow->cell_size;
    for (unsigned left = node->is_flat ? node->datatype->size / shadow->cell_size : 1; left > 0;
         left--, place++) {
        struct cell *cell = &shadow->cells[(place ^ place / MOST_CELLS) & shadow->mask];
        if (cell->place != place)
            *cell = (struct cell){.place = place};
        for (enum effect kind = own == CHANGES_IT ? 0 : CHANGES_IT;
             own != KEEPS_IT && kind < EFFECTS; kind++) {
            const struct node *other = &races->kernel->nodes[cell->nodes[kind]];
            if (is_later(cell->ends[kind], other, end, node))
                return fail(error,
                            RACE_WORDS "the %s \"%s\" of iteration %" PRIu32 " overtook this %s of "
                                       "iteration %" PRIu32 ", at address %" PRIu32 " of \"%s\"",
                            other->operation->name, other->name, cell->ends[kind] - 1,
                            node->operation->name, end - 1, address, node->array);
        }
        if (is_later(end, node, cell->ends[own], &races->kernel->nodes[cell->nodes[own]])) {
            cell->ends[own] = end;
            cell->nodes[own] = (uint16_t)(node - races->kernel->nodes);
        }
    }
    return true;
}
