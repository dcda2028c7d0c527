#include "probe/xrt/runs/completion.h"

#include "probe/core/core.h"
#include "probe/xrt/buffers/memory.h"
#include "probe/xrt/lifetime.h"
#include "probe/xrt/log.h"
#include "probe/xrt/runs/flights.h"
#include "probe/xrt/runs/packets.h"

#include <inttypes.h>

void log_wait(struct object *work, struct event event, uint32_t state)
{
    struct outcome outcome;
    outcome.failed_run = 0;
    outcome.has_health = false;
    if (state_is_final(state) && state != STATE_COMPLETED)
        packets_peek(work, &outcome);
    event.value = state_is_final(state) ? state : STATE_UNFINISHED;
    event.offset = outcome.failed_run;
    event.other = work->work.polls;
    work->work.polls = 0;
    work->work.awaits_program = event.mode == WAIT_NOTICED;
    log_event(event, outcome.has_health ? outcome.health : NULL,
              outcome.has_health ? HEALTH_SIZE : 0);
    if (!state_is_final(state))
        return;
    flight_leave_queue(work);
    flight_land(&work->work.flight, state == STATE_COMPLETED);
}

uint32_t peek_at_state(struct object *work)
{
    struct outcome outcome;
    packets_peek(work, &outcome);
    return outcome.state;
}

void notice_if_finished(struct object *work)
{
    if (!work->work.flight.number || !work->work.flight.is_submitted)
        return;
    uint32_t state = peek_at_state(work);
    if (state_is_final(state))
        log_wait(work, (struct event){.kind = EVENT_WAIT, .object = work->id, .mode = WAIT_NOTICED},
                 state);
}

/* A context runs its frames in order, so the program may now take earlier ones for finished and
 * write to their buffers. In shared memory their results have to be seen before that. */
void notice_earlier(const struct object *work)
{
    for (struct object *other = registry.earliest, *next; other && other != work; other = next) {
        next = other->work.later;
        if (other->work.flight.has_shared_memory && !other->work.waiters)
            notice_if_finished(other);
    }
}

static bool is_bound_to(const struct flight *flight, const struct memory *memory,
                        struct range range)
{
    for (size_t i = 0; i < flight->binding_count; i++) {
        const struct object *buffer = object_by_id(flight->bindings[i].buffer);
        if (buffer && buffer->buffer.memory == memory &&
            !range_is_empty(range_overlap(buffer->buffer.reach, range)))
            return true;
    }
    return false;
}

void notice_among(const struct memory *memory, struct range range, bool wants_all)
{
    for (struct object *work = registry.earliest, *next; work; work = next) {
        next = work->work.later;
        if (memory && !is_bound_to(&work->work.flight, memory, range))
            continue;
        if (xrt->edge->has_died(work->watched)) {
            object_bury(work);
            continue;
        }
        notice_if_finished(work);
        if (work->work.flight.number && !wants_all)
            return;
    }
}

void frames_notice_finished(const struct memory *memory, struct range range)
{
    if (probe_settings()->buffers != BUFFERS_NONE && memory_is_busy(memory, range))
        notice_among(memory, range, true);
}

bool frames_have_landed(bool gives_up)
{
    notice_among(NULL, (struct range){0}, true);
    bool have_landed = true;
    for (struct object *work = registry.earliest; work; work = work->work.later)
        have_landed &= work->work.flight.is_straggler |= gives_up;
    return have_landed;
}

void frames_state_stragglers(void)
{
    for (const struct object *work = registry.earliest; work; work = work->work.later)
        probe_gap("frame %" PRIu64
                  " was still in flight when later ones were to be recorded without it; "
                  "what it had in its buffers is missing for those",
                  work->work.flight.number - 1);
}
