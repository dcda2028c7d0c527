/* Where no stage is slow, a channel moves in every cycle of its clock. Were that as quick as the
 * quickest, its stages would need only as many cycles as they now have edges. */
#include "fabric/flow/judging.h"

#include <math.h>

static bool runs_on(const struct judging *work, const struct stage *stage, uint32_t clock)
{
    for (enum side side = INPUTS; side < SIDES; side++)
        for (uint32_t i = 0; i < stage->count[side]; i++)
            if (work->mapped->design.channels[stage->channels[side][i]].clock == clock)
                return true;
    return false;
}

bool is_saturated(const struct flow *flow, const struct verdict *verdict)
{
    return (double)flow->channels[verdict->channel].moved >= SATURATED * verdict->span;
}

/* Goes from the verdict's channel towards that side, away from the crossing and through the stages
 * that only pass tokens on, to the reader or the writer. */
static void follow_clock(const struct judging *work, enum side side, struct verdict *verdict)
{
    const struct channel_ends *ends = work->flow->stages.ends;
    verdict->stage = ends[verdict->channel].stages[side];
    for (uint32_t steps = 0; steps < work->member_count; steps++) {
        const struct stage *stage = &work->stages[verdict->stage];
        if (stage->count[INPUTS] != 1 || stage->count[OUTPUTS] != 1)
            return;
        uint32_t channel = *stage->channels[!side], next = ends[channel].stages[side];
        if (work->stages[next].element == NO_INDEX ||
            is_crossing(&work->mapped->design, &work->stages[next]) ||
            (double)work->flow->channels[channel].moved < SATURATED * work->span)
            return;
        verdict->channel = channel;
        verdict->stage = next;
    }
}

/* Of the channels that move in most cycles, the first that meets another clock. */
static uint32_t fullest_channel(const struct judging *work)
{
    uint32_t fullest = NO_INDEX;
    double most = -1;
    for (uint32_t i = 0; i < work->member_count; i++) {
        const struct stage *stage = &work->stages[work->members[i]];
        for (enum side side = INPUTS; side < SIDES; side++) {
            for (uint32_t k = 0; k < stage->count[side]; k++) {
                uint32_t channel = stage->channels[side][k];
                const uint32_t *ends = work->flow->stages.ends[channel].stages;
                double time = work->shares[ends[OUTPUTS]] *
                              (double)work->flow->channels[channel].moved *
                              (is_crossing(&work->mapped->design, stage) ? 1 + NEGLIGIBLE : 1);
                fullest = time > most ? channel : fullest;
                most = fmax(most, time);
            }
        }
    }
    return fullest;
}

void judge_clock(const struct judging *work, struct verdict *verdict)
{
    uint32_t channel = fullest_channel(work), clock = work->mapped->design.channels[channel].clock;
    const struct channel_flow *flow = &work->flow->channels[channel];
    *verdict = (struct verdict){NO_LIMIT, NO_INDEX, channel, .span = work->span, .next = NO_INDEX};
    double speed = (double)flow->edges / (double)work->mapped->sum.cycles, time = 0;
    if (clock == 0 || !is_saturated(work->flow, verdict))
        return;
    for (uint32_t i = 0; i < work->member_count; i++) {
        uint32_t s = work->members[i];
        const struct stage *stage = &work->stages[s];
        double tokens = transfers_on(work->mapped, busiest_channel(work->mapped, stage));
        double needed = least_busy_at(work, s) * (runs_on(work, stage, clock) ? speed : 1);
        time = fmax(time, fmax(needed, work->shares[s] * work->passed[s] * tokens));
    }
    if (work->span - time <= NEGLIGIBLE * work->span)
        return;
    const uint32_t *ends = work->flow->stages.ends[channel].stages;
    verdict->limit = LIMIT_CLOCK;
    follow_clock(work,
                 is_crossing(&work->mapped->design, &work->stages[ends[INPUTS]]) ? OUTPUTS : INPUTS,
                 verdict);
    verdict->saved = work->span - time;
}
