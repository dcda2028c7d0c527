/* Each stage needs some time for its tokens even if it never waits: its busy time. The design can
 * be no quicker than its busiest stage. So mending that stage saves its own cycles, but only until
 * the next busiest sets the pace. */
#include "fabric/flow/rates.h"
#include "fabric/flow/judging.h"

#include "base/app/alloc.h"

#include <math.h>
#include <stdlib.h>

#define SAME_PACE 0.95  /* of the busiest stage's time, from which another is its peer */
#define EXPLAINING 0.75 /* of the span, for which a stage is busy if it explains the pace */
#define MINOR 0.25      /* of a stage's busiest input, below which another is a side channel */

enum {
    FEWEST_TOKENS = 4, /* that show a rate */
};

/* A full FIFO is a cycle late in taking, and an empty one in giving, yet neither is slow. A stage
 * that is slow is so on both sides. */
static double time_without(const struct stage *stage, uint64_t excused)
{
    uint64_t least = UINT64_MAX;
    for (enum side side = INPUTS; side < SIDES; side++)
        if (stage->count[side])
            least = min_u64(least,
                            stage->moved[side] + stage->own[side] - (side == INPUTS ? excused : 0));
    return (double)max_u64(least, stage->owing);
}

double busy_time(const struct stage *stage)
{
    return time_without(stage, 0);
}

double latency_of(const struct stage *stage)
{
    const struct occupancy *occupancy = &stage->occupancy;
    return occupancy->is_known && occupancy->taken > 0 ? occupancy->sum / occupancy->taken : 0;
}

/* If it were perfect, a stage would still need a cycle for each token. */
static double moving_at(const struct judging *work, uint32_t index)
{
    const struct stage *stage = &work->stages[index];
    double most = 0;
    for (enum side side = INPUTS; side < SIDES; side++)
        for (uint32_t i = 0; i < stage->count[side]; i++)
            most = fmax(most, (double)work->flow->channels[stage->channels[side][i]].moved *
                                  (side == INPUTS ? work->passed[index] : 1));
    return work->shares[index] * most;
}

static double busy_at(const struct judging *work, uint32_t stage)
{
    return fmax(work->shares[stage] * busy_time(&work->stages[stage]), moving_at(work, stage));
}

double least_busy_at(const struct judging *work, uint32_t index)
{
    const struct stage *stage = &work->stages[index];
    return fmax(work->shares[index] * time_without(stage, stage->doubtful), moving_at(work, index));
}

double excess_at(const struct judging *work, uint32_t stage)
{
    return busy_at(work, stage) - moving_at(work, stage);
}

static void mark_downstream(struct judging *work, uint32_t start)
{
    size_t count = 0;
    work->marks[work->queue[count++] = start] = ++work->mark;
    while (count > 0) {
        const struct stage *stage = &work->stages[work->queue[--count]];
        for (uint32_t i = 0; !stage->is_slave && i < stage->count[OUTPUTS]; i++) {
            uint32_t next = work->flow->stages.ends[stage->channels[OUTPUTS][i]].stages[INPUTS];
            if (work->marks[next] != work->mark)
                work->marks[work->queue[count++] = next] = work->mark;
        }
    }
}

/* The share of what a stage took that it has passed on, or answered. */
static double share_passed(const struct judging *work, const struct stage *stage)
{
    const struct occupancy *occupancy = &stage->occupancy;
    double taken = 0, left = 0;
    for (uint32_t i = 0; stage->is_slave && i < stage->count[INPUTS]; i++) {
        uint32_t channel = stage->channels[INPUTS][i];
        if (!has_role(&work->flow->stages, channel, REQUEST) || stage->count[OUTPUTS] == 0)
            continue;
        const struct bus_flow *bus = &work->flow->buses[work->flow->stages.ends[channel].bus];
        taken += transfers_on(work->mapped, channel);
        left += transfers_on(work->mapped, channel) - (double)(bus->requests - bus->unanswered);
    }
    if (occupancy->is_known) {
        taken = occupancy->taken;
        left = taken;
        for (uint32_t i = 0; i < stage->count[OUTPUTS]; i++)
            left -=
                stage->weight[OUTPUTS] * transfers_on(work->mapped, stage->channels[OUTPUTS][i]);
    }
    return left > NEGLIGIBLE * taken && left > 2 * (double)occupancy->first_latency + 16
               ? 1 - left / taken
               : 1;
}

/* What is still in a queue at the end was made ahead of need. */
static void discount_backlogs(struct judging *work)
{
    for (uint32_t i = 0; i < work->member_count; i++) {
        double share = work->passed[work->members[i]] =
            share_passed(work, &work->stages[work->members[i]]);
        if (share >= 1)
            continue;
        mark_downstream(work, work->members[i]);
        for (uint32_t k = 0; k < work->member_count; k++)
            if (work->marks[work->members[k]] != work->mark)
                work->shares[work->members[k]] *= share;
    }
}

double most_taken(const struct judging *work, const struct stage *stage)
{
    double most = 0;
    for (uint32_t i = 0; i < stage->count[INPUTS]; i++)
        most = fmax(most, transfers_on(work->mapped, stage->channels[INPUTS][i]));
    return most;
}

/* What feeds a side channel is mostly idle because it has nothing to say, and holds nobody up. */
static void discount_side_channels(struct judging *work, const struct stage *stage)
{
    const struct flow *flow = work->flow;
    double most = most_taken(work, stage);
    for (uint32_t i = 0; i < stage->count[INPUTS]; i++) {
        uint32_t channel = stage->channels[INPUTS][i],
                 at = flow->stages.ends[channel].stages[OUTPUTS];
        if (flow->channels[channel].is_needed || flow->stages.ends[channel].bus != NO_INDEX ||
            transfers_on(work->mapped, channel) >= MINOR * most)
            continue;
        while (work->stages[at].count[OUTPUTS] == 1 && work->stages[at].count[INPUTS] <= 1) {
            work->shares[at] = 0;
            if (work->stages[at].count[INPUTS] == 0)
                break;
            at = flow->stages.ends[*work->stages[at].channels[INPUTS]].stages[OUTPUTS];
        }
    }
}

static bool is_marked(const struct judging *work, uint32_t stage)
{
    return work->marks[stage] == work->mark;
}

double time_once_mended(const struct judging *work, struct verdict *verdict)
{
    double most = 0;
    verdict->next = NO_INDEX;
    for (uint32_t i = 0; i < work->member_count; i++) {
        uint32_t s = work->members[i];
        double time = is_marked(work, s) ? moving_at(work, s) : least_busy_at(work, s);
        if (time > most) {
            most = time;
            verdict->next = (1 - 2 * NEGLIGIBLE) * time > moving_at(work, s) ? s : NO_INDEX;
        }
    }
    return most;
}

void add_peer(struct verdict *verdict, uint32_t stage)
{
    if (verdict->peer_count++ < MOST_PEERS)
        verdict->peers[verdict->peer_count - 1] = stage;
}

/* Whoever mends a block mends all the ways through it. */
static void mark_block(struct judging *work, uint32_t stage)
{
    const struct element *elements = work->mapped->design.elements;
    uint32_t index = work->stages[stage].element;
    work->marks[stage] = work->mark;
    for (enum side side = INPUTS; index != NO_INDEX && side < SIDES; side++) {
        for (uint32_t i = 0; i < elements[index].channel_count[side]; i++) {
            uint32_t way = work->flow->stages.ends[elements[index].channels[side][i]].stages[side];
            if (way != NO_INDEX)
                work->marks[way] = work->mark;
        }
    }
}

static void judge_stage(struct judging *work, uint32_t busiest, struct verdict *verdict)
{
    double excess = excess_at(work, busiest),
           pace = fmax(busy_at(work, busiest), EXPLAINING * work->span);
    *verdict = (struct verdict){LIMIT_STAGE, busiest, .span = work->span};
    work->mark++;
    mark_block(work, busiest);
    for (uint32_t i = 0; i < work->member_count; i++) {
        uint32_t s = work->members[i];
        if (s != busiest && busy_at(work, s) >= SAME_PACE * pace &&
            excess_at(work, s) > NEGLIGIBLE * work->span && !is_marked(work, s)) {
            mark_block(work, s);
            add_peer(verdict, s);
        }
    }
    verdict->saved = fmin(excess, work->span - time_once_mended(work, verdict));
}

static void judge_group(struct judging *work, struct verdict *verdict)
{
    uint32_t busiest = *work->members, slowest = *work->members;
    for (uint32_t i = 0; i < work->member_count; i++)
        discount_side_channels(work, &work->stages[work->members[i]]);
    discount_backlogs(work);
    work->span = 0;
    for (uint32_t i = 0; i < work->member_count; i++) {
        uint32_t s = work->members[i];
        work->span = fmax(work->span, work->shares[s] > 0 ? (double)work->stages[s].span : 0);
        busiest = busy_at(work, s) > busy_at(work, busiest) ? s : busiest;
        slowest = excess_at(work, s) > excess_at(work, slowest) ? s : slowest;
    }
    /* The other end of a channel that is always moving is as busy, but through no fault of its own.
     */
    if (busy_at(work, slowest) >= SAME_PACE * busy_at(work, busiest))
        busiest = slowest;
    if (busy_at(work, busiest) >= SATURATED * work->span || !judge_ring(work, busiest, verdict))
        judge_stage(work, excess_at(work, busiest) > NEGLIGIBLE * work->span ? busiest : slowest,
                    verdict);
    if (verdict->saved <= NEGLIGIBLE * work->span)
        judge_clock(work, verdict);
}

static int by_group(const void *left, const void *right, void *context)
{
    const struct stage *stages = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return stages[a].group != stages[b].group ? (stages[a].group > stages[b].group ? 1 : -1)
                                              : (a > b) - (a < b);
}

/* A channel whose other end was not found also leads outside, so that comes second. Of parts with
 * no limit, the one that is most in use speaks for all. */
static double weight_of(const struct judging *work, const struct verdict *verdict)
{
    if (verdict->limit == NO_LIMIT)
        return (double)work->flow->channels[verdict->channel].moved /
               (double)work->mapped->sum.cycles;
    bool is_outside =
        verdict->limit == LIMIT_STAGE && work->stages[verdict->stage].element == NO_INDEX;
    return 1 + verdict->saved / (is_outside ? 2 : 1);
}

static double traffic_of(const struct stage *stage)
{
    return (double)max_u64(stage->moved[INPUTS], stage->moved[OUTPUTS]);
}

/* Whether it is an end of a channel or a bus that reaches no module, and so has a node of its own
 * name. */
static bool is_loose(const struct mapped *mapped, const struct stage *stage)
{
    const struct design *design = &mapped->design;
    uint32_t index = busiest_channel(mapped, stage), bus = mapped->flow->stages.ends[index].bus;
    const struct channel *channel =
        &design->channels[bus == NO_INDEX ? index : design->buses[bus].channels[REQUEST]];
    return channel->from == NO_INDEX && channel->to != NO_INDEX &&
           strcmp(design->elements[channel->to].name,
                  bus == NO_INDEX ? channel->name : design->buses[bus].name) == 0;
}

/* Judges each group of stages, but for loose channels and those with few tokens. `order` has the
 * stages by group. */
static bool judge_groups(struct judging *work, uint32_t order[], bool with_unseen,
                         struct verdict *verdict)
{
    const struct stage *stages = work->stages;
    uint32_t count = work->flow->stages.count;
    double most[2] = {0}, best = -1; /* among those that reach modules, and the loose */
    for (uint32_t s = 0; s < count; s++) {
        double *traffic = &most[is_loose(work->mapped, &stages[s])];
        *traffic = fmax(*traffic, traffic_of(&stages[s]));
        work->shares[s] = with_unseen || !stages[s].is_unseen;
    }
    bool are_loose = most[false] == 0;
    for (uint32_t start = 0, end = 0; most[are_loose] >= FEWEST_TOKENS && start < count;
         start = end) {
        double traffic = 0;
        for (; end < count && stages[order[end]].group == stages[order[start]].group; end++)
            traffic = fmax(traffic, traffic_of(&stages[order[end]]));
        if (traffic < MINOR * most[are_loose] ||
            is_loose(work->mapped, &stages[order[start]]) != are_loose)
            continue;
        struct verdict found;
        work->members = order + start;
        work->member_count = end - start;
        judge_group(work, &found);
        if (weight_of(work, &found) > best) {
            best = weight_of(work, &found);
            *verdict = found;
        }
    }
    return best >= 0;
}

static bool explains_pace(const struct flow *flow, const struct verdict *verdict)
{
    if (verdict->limit == LIMIT_STAGE)
        return busy_time(&flow->stages.items[verdict->stage]) >= EXPLAINING * verdict->span;
    return verdict->limit != NO_LIMIT || is_saturated(flow, verdict);
}

bool rates_judge(const struct mapped *mapped, const struct flow *flow, struct verdict *verdict)
{
    const struct stages *stages = &flow->stages;
    struct allocations allocations = {0};
    struct judging work = {mapped, flow, .stages = stages->items};
    uint32_t *order;
    ALLOCATE(&allocations, order, stages->count),
        ALLOCATE(&allocations, work.shares, stages->count);
    ALLOCATE(&allocations, work.marks, stages->count),
        ALLOCATE(&allocations, work.queue, stages->count);
    ALLOCATE(&allocations, work.passed, stages->count);
    ALLOCATE(&allocations, work.path, 2 * (size_t)mapped->design.count.channels);
    ALLOCATE(&allocations, work.visits, 2 * (size_t)mapped->design.count.channels);
    require_memory(!allocations.failed);
    for (uint32_t s = 0; s < stages->count; s++)
        order[s] = s;
    qsort_r(order, stages->count, sizeof *order, by_group, stages->items);
    /* Logic that is not seen mostly passes on the waits of others. It is to blame if nothing else
     * explains why the design is slow. */
    bool is_judged = judge_groups(&work, order, false, verdict);
    if (is_judged && !explains_pace(flow, verdict))
        judge_groups(&work, order, true, verdict);
    allocations_free(&allocations);
    return is_judged;
}
