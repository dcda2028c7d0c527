/* Where no stage is busy for nearly all the time, they wait for each other in a ring, and it is the
 * time around the ring, with the tokens that fit in it, that sets the pace. Following the longest
 * waits leads into that ring. Opening it saves all but the busiest stage's time. */
#include "fabric/flow/judging.h"
#include "fabric/flow/rates.h"

#include <math.h>

/* The stage's longest wait, other than on the channel by which it was reached. None if it spends
 * more time by itself. */
static struct wait longest_wait(const struct judging *work, uint32_t index, uint32_t except)
{
    const struct stage *stage = &work->stages[index];
    struct wait longest = {NO_INDEX, false};
    double most = excess_at(work, index), busiest = most_taken(work, stage);
    for (enum side side = INPUTS; side < SIDES; side++) {
        for (uint32_t i = 0; i < stage->count[side]; i++) {
            uint32_t channel = stage->channels[side][i];
            const struct channel_flow *flow = &work->flow->channels[channel];
            /* An input that is seldom used is seldom missed. */
            double wait = (double)flow->waited[side];
            if (side == INPUTS && !flow->is_needed && !stage->is_slave && busiest > 0)
                wait *= transfers_on(work->mapped, channel) / busiest;
            if (channel != except && wait > most) {
                most = wait;
                longest = (struct wait){channel, side == OUTPUTS};
            }
        }
    }
    return longest;
}

static uint32_t waiter_of(const struct judging *work, struct wait wait)
{
    return work->flow->stages.ends[wait.channel].stages[wait.is_full ? OUTPUTS : INPUTS];
}

static uint32_t awaited_by(const struct judging *work, struct wait wait)
{
    return work->flow->stages.ends[wait.channel].stages[wait.is_full ? INPUTS : OUTPUTS];
}

/* Gives the length of the ring that the waits lead into, or 0. */
static size_t find_ring(const struct judging *work, uint32_t start, const struct wait **ring)
{
    size_t length = 0, first = 0;
    for (struct wait wait = longest_wait(work, start, NO_INDEX);
         wait.channel != NO_INDEX && !(first = work->visits[2 * wait.channel + wait.is_full]);
         wait = longest_wait(work, awaited_by(work, wait), wait.channel)) {
        work->path[length++] = wait;
        work->visits[2 * wait.channel + wait.is_full] = (uint32_t)length;
    }
    for (size_t i = 0; i < length; i++)
        work->visits[2 * work->path[i].channel + work->path[i].is_full] = 0;
    *ring = work->path + (first ? first - 1 : 0);
    return first ? length + 1 - first : 0;
}

/* Requests that never come closer together than they mostly do are spaced by their master. */
static void judge_master(const struct judging *work, struct wait answer, struct verdict *verdict)
{
    uint32_t bus = work->flow->stages.ends[answer.channel].bus,
             request = work->mapped->design.buses[bus].channels[REQUEST];
    double asking =
        transfers_on(work->mapped, request) * (double)(work->flow->buses[bus].peak_open > 1
                                                           ? work->flow->channels[request].least_gap
                                                           : 1);
    verdict->stage = waiter_of(work, answer);
    verdict->bus = bus;
    verdict->limit = asking >= SATURATED * work->span ? LIMIT_ASKING : LIMIT_LATENCY;
    if (verdict->limit == LIMIT_LATENCY)
        verdict->saved = fmin(verdict->saved, work->span - asking);
}

/* The full channels are the short way from a fork to a join. The roomiest stage on it is its FIFO.
 */
static void judge_buffers(const struct judging *work, const struct wait ring[], size_t length,
                          struct verdict *verdict)
{
    double most = 0;
    verdict->limit = LIMIT_BUFFER;
    verdict->stage = NO_INDEX;
    for (size_t i = 0; i < length; i++) {
        const struct stage *stage = &work->stages[awaited_by(work, ring[i])];
        if (ring[i].is_full && !ring[(i + 1) % length].is_full) {
            verdict->other = awaited_by(work, ring[i]);
            verdict->channel = ring[i].channel;
        } else if (ring[i].is_full && stage->occupancy.is_known) {
            verdict->room += stage->occupancy.peak;
            verdict->stage =
                stage->occupancy.peak > most ? awaited_by(work, ring[i]) : verdict->stage;
            most = fmax(most, stage->occupancy.peak);
        } else if (!ring[i].is_full && !ring[(i + 1) % length].is_full) {
            verdict->delay += latency_of(stage);
        }
    }
}

bool judge_ring(struct judging *work, uint32_t start, struct verdict *verdict)
{
    const struct wait *ring;
    size_t length = find_ring(work, start, &ring);
    if (length == 0)
        return false;
    *verdict =
        (struct verdict){LIMIT_LOOP, waiter_of(work, *ring), ring->channel, .span = work->span};
    work->mark++;
    verdict->saved = work->span - time_once_mended(work, verdict);
    size_t full = 0;
    for (size_t i = length; i-- > 0;) {
        uint32_t stage = waiter_of(work, ring[i]);
        full += ring[i].is_full;
        if (!ring[i].is_full && work->stages[stage].is_master &&
            has_role(&work->flow->stages, ring[i].channel, RESPONSE)) {
            judge_master(work, ring[i], verdict);
            verdict->other = awaited_by(work, ring[i]);
            for (size_t k = 0; k < length; k++)
                if (work->stages[waiter_of(work, ring[k])].is_slave)
                    verdict->other = waiter_of(work, ring[k]);
            return true;
        }
        add_peer(verdict, stage);
        if (latency_of(&work->stages[stage]) > latency_of(&work->stages[verdict->stage]))
            verdict->stage = stage;
    }
    if (full > 0 && full < length)
        judge_buffers(work, ring, length, verdict);
    return true;
}
