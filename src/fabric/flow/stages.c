#include "fabric/flow/stages.h"

#include "base/app/alloc.h"
#include "base/containers/idmap.h"
#include "store/format/hash.h"

#include <math.h>
#include <stdlib.h>

/* Of a node that passes a bus on: one for its plain channels, and one for each channel of AXI. */
enum {
    LANES = 1 + BUS_KINDS * BUS_ROLES,
};

static double transfers_on(const struct statistics *whole, uint32_t channel)
{
    return (double)whole->channels[channel].of[COUNT_ACTIVE];
}

/* But for the tokens that are under way. */
static bool are_near(double a, double b)
{
    return fabs(a - b) <= 0.15 * fmax(a, b);
}

static void find_roles(struct stages *stages, const struct design *design)
{
    for (uint32_t c = 0; c < design->count.channels; c++)
        stages->ends[c] = (struct channel_ends){{NO_INDEX, NO_INDEX}, NO_INDEX, REQUEST};
    for (uint32_t b = design->bus_count; b-- > 0;) {
        for (enum bus_role role = REQUEST; role < BUS_ROLES; role++) {
            uint32_t channel = design->buses[b].channels[role];
            if (channel != NO_INDEX)
                stages->ends[channel] = (struct channel_ends){{NO_INDEX, NO_INDEX}, b, role};
        }
    }
}

static size_t lane_of(const struct stages *stages, const struct design *design, uint32_t channel)
{
    const struct channel_ends *ends = &stages->ends[channel];
    return ends->bus == NO_INDEX ? 0 : 1 + design->buses[ends->bus].kind * BUS_ROLES + ends->role;
}

static uint32_t add_stage(struct stages *stages, uint32_t element)
{
    stages->items[stages->count] = (struct stage){element, .group = stages->count};
    return stages->count++;
}

/* A lane is a stage of its own if it both enters and leaves the node. Else it goes with its
 * requests. */
static void divide_node(struct stages *stages, const struct statistics *whole, uint32_t index)
{
    const struct design *design = whole->design;
    const struct element *element = &design->elements[index];
    bool is_used[LANES][SIDES] = {0};
    uint32_t of_lane[LANES];
    memset(of_lane, 0xff, sizeof of_lane);
    for (enum side side = INPUTS; side < SIDES; side++)
        for (uint32_t i = 0; i < element->channel_count[side]; i++)
            is_used[lane_of(stages, design, element->channels[side][i])][side] |=
                transfers_on(whole, element->channels[side][i]) > 0;
    for (enum side side = INPUTS; side < SIDES; side++) {
        for (uint32_t i = 0; i < element->channel_count[side]; i++) {
            uint32_t channel = element->channels[side][i];
            size_t lane = lane_of(stages, design, channel);
            if (lane && !(is_used[lane][INPUTS] && is_used[lane][OUTPUTS]))
                lane -= stages->ends[channel].role;
            lane = is_used[lane][INPUTS] && is_used[lane][OUTPUTS] ? lane : 0;
            if (transfers_on(whole, channel) == 0)
                continue;
            of_lane[lane] = of_lane[lane] == NO_INDEX ? add_stage(stages, index) : of_lane[lane];
            stages->ends[channel].stages[side] = of_lane[lane];
        }
    }
}

/* The channels of one bus that lead outside all lead to the same master, or the same slave. */
static void add_outside(struct stages *stages, const struct statistics *whole)
{
    const struct design *design = whole->design;
    for (enum bus_role role = REQUEST; role < BUS_ROLES; role++) {
        for (uint32_t c = 0; c < design->count.channels; c++) {
            struct channel_ends *ends = &stages->ends[c];
            for (enum side side = INPUTS; ends->role == role && side < SIDES; side++) {
                if (ends->stages[side] != NO_INDEX || transfers_on(whole, c) == 0)
                    continue;
                uint32_t same = role == REQUEST
                                    ? NO_INDEX
                                    : stages->ends[design->buses[ends->bus].channels[REQUEST]]
                                          .stages[side ^ (role == RESPONSE)];
                ends->stages[side] = same != NO_INDEX && stages->items[same].element == NO_INDEX
                                         ? same
                                         : add_stage(stages, NO_INDEX);
            }
        }
    }
}

/* For each node, the nearest that it lies within, or NO_INDEX. The caller frees them. */
static uint32_t *find_parents(const struct design *design)
{
    struct idmap by_name = {0};
    uint32_t *parents = xcalloc(design->count.elements, sizeof *parents);
    for (struct element *e = design->elements; e < design->elements + design->count.elements; e++)
        require_memory(idmap_put(&by_name, checksum_of(e->name, strlen(e->name)), e));
    for (uint32_t e = 0; e < design->count.elements; e++) {
        const char *name = design->elements[e].name;
        parents[e] = NO_INDEX;
        for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
            const struct element *outer =
                idmap_get(&by_name, checksum_of(name, (size_t)(dot - name)));
            parents[e] = outer ? (uint32_t)(outer - design->elements) : parents[e];
        }
    }
    idmap_free(&by_name);
    return parents;
}

/* A channel of a module within a node cannot lead outside. It leads to that node's own logic. Where
 * such logic seems only to give, or only to take, its other side is signals that are no handshake.
 */
static void find_unseen(struct stages *stages, const struct design *design)
{
    uint32_t *parents = find_parents(design);
    for (uint32_t c = 0; c < design->count.channels; c++) {
        for (enum side side = INPUTS; side < SIDES; side++) {
            uint32_t stage = stages->ends[c].stages[side],
                     inner = end_of(&design->channels[c], !side);
            if (stage == NO_INDEX || inner == NO_INDEX || parents[inner] == NO_INDEX)
                continue;
            struct stage *around = &stages->items[stage];
            if (around->element == NO_INDEX) {
                around->element = parents[inner];
                around->is_unseen = true;
            }
            around->is_unseen |= around->element == parents[inner] && around->count[!side] == 0;
        }
    }
    free(parents);
}

static uint32_t group_of(struct stages *stages, uint32_t stage)
{
    while (stages->items[stage].group != stage)
        stage = stages->items[stage].group = stages->items[stages->items[stage].group].group;
    return stage;
}

static void connect_stages(struct stages *stages, uint32_t channel_count,
                           struct allocations *allocations)
{
    uint32_t *room;
    require_memory(ALLOCATE(allocations, room, 2 * (size_t)channel_count));
    for (enum side side = INPUTS; side < SIDES; side++) {
        for (uint32_t c = 0; c < channel_count; c++)
            if (stages->ends[c].stages[side] != NO_INDEX)
                stages->items[stages->ends[c].stages[side]].count[side]++;
        for (struct stage *stage = stages->items; stage < stages->items + stages->count; stage++) {
            stage->channels[side] = room;
            room += stage->count[side];
            stage->count[side] = 0;
        }
        for (uint32_t c = 0; c < channel_count; c++) {
            const uint32_t *ends = stages->ends[c].stages;
            if (ends[side] == NO_INDEX)
                continue;
            struct stage *stage = &stages->items[ends[side]];
            stage->channels[side][stage->count[side]++] = c;
            stages->items[group_of(stages, ends[INPUTS])].group = group_of(stages, ends[OUTPUTS]);
        }
    }
    for (uint32_t s = 0; s < stages->count; s++)
        stages->items[s].group = group_of(stages, s);
}

/* Whether requests seem to start or to end at the stage, though their answers pass it by. */
static bool loses_requests(const struct stages *stages, const struct design *design,
                           const struct stage *stage)
{
    enum side side = stage->count[INPUTS] ? INPUTS : OUTPUTS;
    for (uint32_t i = 0; stage->count[!side] == 0 && i < stage->count[side]; i++) {
        uint32_t channel = stage->channels[side][i];
        if (!has_role(stages, channel, REQUEST))
            continue;
        uint32_t answers = design->buses[stages->ends[channel].bus].channels[RESPONSE];
        if (answers != NO_INDEX && stages->ends[answers].stages[!side] != NO_INDEX)
            return true;
    }
    return false;
}

/* What a stage does shows in how many tokens its channels carry, and how wide they are. */
static void classify(struct stage *stage, const struct stages *stages,
                     const struct statistics *whole)
{
    double total[SIDES] = {0}, width[SIDES] = {0};
    bool are_even[SIDES] = {true, true}, has[BUS_ROLES][SIDES] = {0};
    for (enum side side = INPUTS; side < SIDES; side++) {
        for (uint32_t i = 0; i < stage->count[side]; i++) {
            uint32_t channel = stage->channels[side][i];
            total[side] += transfers_on(whole, channel);
            width[side] = whole->design->channels[channel].width;
            are_even[side] &=
                stages->ends[channel].bus == NO_INDEX &&
                are_near(transfers_on(whole, channel), transfers_on(whole, *stage->channels[side]));
            for (enum bus_role role = REQUEST; role < BUS_ROLES; role++)
                has[role][side] |= has_role(stages, channel, role);
        }
    }
    stage->is_unseen |= loses_requests(stages, whole->design, stage);
    stage->has_only_requests = has[REQUEST][INPUTS] && !has[WRITE_DATA][INPUTS] &&
                               !has[RESPONSE][OUTPUTS] && stage->count[OUTPUTS] > 0 &&
                               total[OUTPUTS] <= total[INPUTS] * stage->count[OUTPUTS];
    stage->is_master = has[REQUEST][OUTPUTS] && (has[RESPONSE][INPUTS] || !has[REQUEST][INPUTS]);
    stage->is_slave = has[REQUEST][INPUTS] && !has[REQUEST][OUTPUTS];
    for (enum side side = INPUTS; side < SIDES; side++) {
        stage->takes_all[side] = stage->count[side] > 1 && are_even[side] &&
                                 !(stage->count[!side] == 1 && are_near(total[side], total[!side]));
        stage->weight[side] = stage->takes_all[side] ? 1.0 / stage->count[side] : 1;
    }
    double sets[SIDES] = {total[INPUTS] * stage->weight[INPUTS],
                          total[OUTPUTS] * stage->weight[OUTPUTS]};
    if (width[INPUTS] > 0 && width[OUTPUTS] > 0 &&
        fabs(log(sets[INPUTS] * width[INPUTS] / (sets[OUTPUTS] * width[OUTPUTS]))) <
            fabs(log(sets[INPUTS] / sets[OUTPUTS])))
        stage->weight[OUTPUTS] *= width[OUTPUTS] / width[INPUTS];
}

void stages_find(struct stages *stages, const struct statistics *whole,
                 struct allocations *allocations)
{
    const struct design *design = whole->design;
    *stages = (struct stages){0};
    require_memory(ALLOCATE(allocations, stages->items, 2 * (size_t)design->count.channels) &&
                   ALLOCATE(allocations, stages->ends, design->count.channels));
    find_roles(stages, design);
    for (uint32_t e = 0; e < design->count.elements; e++)
        divide_node(stages, whole, e);
    add_outside(stages, whole);
    connect_stages(stages, design->count.channels, allocations);
    find_unseen(stages, design);
    for (uint32_t s = 0; s < stages->count; s++)
        classify(&stages->items[s], stages, whole);
}
