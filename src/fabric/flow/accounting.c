/* A stage that moves no token is waiting for another stage, or else the time is its own. The one
 * with the most time of its own sets the pace, which is what rates.c works from. */
#include "fabric/flow/measuring.h"

/* What a stage does in one cycle. */
struct stage_activity {
    bool moves[SIDES], waits;
    bool is_offered, lacks_data, is_doubtful;
    bool is_owing;
    uint32_t owed_bus; /* on which it is a master with data to give or take; else NO_INDEX */
};

/* A stage waits for an input that it needs, or for any if it has nothing else to go on with. A
 * master has, unless an answer is due. An arbiter that stays ready for the input that it served
 * last is in the middle of a packet. What passes a bus on often passes its ready on too, so there a
 * low ready says nothing while no token is offered. */
static void look_at_inputs(struct measuring *work, const struct stage *stage, size_t t, bool counts,
                           struct stage_activity *activity)
{
    struct flow *flow = work->flow;
    uint32_t *latest = &work->stages[stage - flow->stages.items].served, served = *latest - 1;
    uint32_t empty = 0, others = 0;
    for (uint32_t i = 0; i < stage->count[INPUTS]; i++) {
        uint32_t channel = stage->channels[INPUTS][i], bus = flow->stages.ends[channel].bus;
        uint8_t stall_cause = stall_causes_of(&work->stall_causes, channel)[t],
                handshake = stall_cause & TRANSFER;
        bool is_answer = stage->is_master && has_role(&flow->stages, channel, RESPONSE),
             is_passed_on = bus != NO_INDEX && !stage->is_master && !stage->is_slave,
             is_empty = handshake == READY ||
                        (handshake == 0 && (stage->count[INPUTS] > 1 || is_passed_on));
        activity->waits |= stall_cause & BEHIND && stage->has_only_requests;
        activity->moves[INPUTS] |= handshake == TRANSFER;
        *latest = handshake == TRANSFER && bus == NO_INDEX ? channel + 1 : *latest;
        activity->is_offered |= handshake & VALID;
        activity->is_doubtful |= stall_cause & DOUBTFUL;
        if (is_answer && !(handshake & VALID)) {
            is_empty = stall_cause & DUE;
            activity->waits |= is_empty;
            activity->lacks_data |= is_empty && work->mapped->design.buses[bus].kind != WRITES;
        } else {
            activity->waits |=
                is_empty &&
                (stage->takes_all[INPUTS] || (stall_cause & DUE && stage->is_slave) ||
                 (handshake == READY && (flow->channels[channel].is_needed || channel == served)));
            activity->owed_bus = is_answer ? bus : activity->owed_bus;
            *(is_empty ? &empty : &others) += 1;
        }
        work->channels[channel].waited[INPUTS] += is_empty && counts;
    }
    activity->lacks_data |= empty > 0;
    activity->waits |= empty > 0 && others == 0;
}

/* A fork whose outputs only ever move together may offer to none until all are ready. A master's
 * next request may well be stalled while it owes data for the last: that is no excuse. */
static void look_at_outputs(struct measuring *work, uint32_t index, size_t t, bool counts,
                            struct stage_activity *activity)
{
    const struct stages *stages = &work->flow->stages;
    const struct stage *stage = &stages->items[index];
    bool is_lazy = stage->takes_all[OUTPUTS] && !work->has_parted[index] && activity->is_offered,
         is_blocked = false;
    for (uint32_t i = 0; stage->is_master && i < stage->count[OUTPUTS]; i++) {
        uint32_t channel = stage->channels[OUTPUTS][i];
        if (stall_causes_of(&work->stall_causes, channel)[t] & DUE &&
            has_role(stages, channel, WRITE_DATA))
            activity->owed_bus = stages->ends[channel].bus;
    }
    activity->is_owing |= activity->owed_bus != NO_INDEX && !activity->lacks_data;
    for (uint32_t i = 0; i < stage->count[OUTPUTS]; i++) {
        uint32_t channel = stage->channels[OUTPUTS][i];
        uint8_t stall_cause = stall_causes_of(&work->stall_causes, channel)[t],
                handshake = stall_cause & TRANSFER;
        bool is_stalled = handshake == VALID || (handshake == 0 && is_lazy);
        activity->moves[OUTPUTS] |= handshake == TRANSFER;
        activity->is_owing |= stage->is_slave && stall_cause & LATE;
        activity->waits |= is_stalled;
        is_blocked |= is_stalled && !(has_role(stages, channel, REQUEST) &&
                                      stages->ends[channel].bus == activity->owed_bus);
        work->channels[channel].waited[OUTPUTS] += is_stalled && counts;
    }
    bool gives = activity->moves[OUTPUTS] && !stage->is_master &&
                 (stage->count[OUTPUTS] == 1 || !activity->waits);
    activity->is_owing = !is_blocked && (activity->is_owing || gives);
}

static void settle(struct measuring *work, struct stage *stage, struct pending *pending)
{
    for (enum side side = INPUTS; side < SIDES; side++) {
        for (uint32_t i = 0; i < stage->count[side]; i++) {
            uint32_t channel = stage->channels[side][i];
            work->flow->channels[channel].waited[side] += work->channels[channel].waited[side];
            work->channels[channel].waited[side] = 0;
        }
    }
    stage->span += pending->span;
    stage->own[INPUTS] += pending->own[INPUTS];
    stage->own[OUTPUTS] += pending->own[OUTPUTS];
    stage->doubtful += pending->doubtful;
    stage->owing += pending->owing;
    *pending = (struct pending){0};
}

static bool has_work_within(struct stage_meter *meter, const struct stage *stage,
                            const struct cycle_block *block, size_t t)
{
    double *held = &meter->occupancy.held;
    bool has_work = *held >= 1;
    for (enum side side = INPUTS; side < SIDES; side++)
        for (uint32_t i = 0; i < stage->count[side]; i++)
            if (block_handshakes(block, stage->channels[side][i])[t] == TRANSFER)
                *held += side == INPUTS ? stage->weight[side] : -stage->weight[side];
    return has_work;
}

static void account_stage(struct measuring *work, const struct cycle_block *block, uint32_t index)
{
    struct stage *stage = &work->flow->stages.items[index];
    struct stage_meter *meter = &work->stages[index];
    struct pending *pending = &meter->pending;
    bool has_backlog = stage->occupancy.is_known && stage->occupancy.has_backlog;
    for (size_t t = 0; t < block->length; t++) {
        bool counts = is_in_window(work, block->first + t);
        struct stage_activity activity = {
            .is_owing = has_backlog && has_work_within(meter, stage, block, t), NO_INDEX};
        look_at_inputs(work, stage, t, counts && meter->has_begun, &activity);
        look_at_outputs(work, index, t, counts && meter->has_begun, &activity);
        bool moves = activity.moves[INPUTS] || activity.moves[OUTPUTS];
        meter->has_begun |= moves || activity.is_offered;
        if (counts && meter->has_begun) {
            pending->span++;
            pending->owing += activity.is_owing;
            pending->doubtful += activity.is_doubtful && !activity.waits && !activity.moves[INPUTS];
            for (enum side side = INPUTS; side < SIDES; side++) {
                /* One of several channels may move while the stage waits at another. */
                stage->moved[side] +=
                    activity.moves[side] && (stage->count[side] == 1 || !activity.waits);
                pending->own[side] += !activity.moves[side] && !activity.waits;
            }
        }
        if (moves)
            settle(work, stage, pending);
    }
}

void account_block(struct measuring *work, const struct cycle_block *block)
{
    stall_causes_assign(&work->stall_causes, block, &work->transactions);
    for (uint32_t s = 0; s < work->flow->stages.count; s++)
        account_stage(work, block, s);
}
