/* Frames: starting a run or a runlist, and the ways of learning that it has finished. */
#include "probe/xrt/frames.h"

#include "probe/core.h"
#include "probe/cycles.h"
#include "probe/xrt/contents.h"
#include "probe/xrt/log.h"
#include "probe/xrt/memory.h"
#include "probe/xrt/observers.h"
#include "probe/xrt/runs.h"
#include "probe/xrt/window.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    HEALTH_SIZE = 512,
};

struct outcome {
    uint32_t state;
    size_t failed_run;
    bool has_health;
    uint8_t health[HEALTH_SIZE];
};

static struct object *find_work(struct handle handle)
{
    struct object *run = object_find(handle, EVENT_RUN);
    return run ? run : object_find(handle, EVENT_RUNLIST);
}

/* A run counts as a list of itself. */
static struct ids runs_of(struct object *work)
{
    return work->kind == EVENT_RUN ? (struct ids){&work->id, 1, 1} : work->work.members;
}

static void land(struct flight *flight)
{
    for (size_t i = 0; i < flight->buffers.count; i++) {
        struct object *buffer = object_by_id(flight->buffers.items[i]);
        if (buffer)
            buffer_leave_flight(buffer);
    }
    flight->number = 0;
    flight->buffers.count = 0;
}

void work_free(struct object *work)
{
    land(&work->work.flight);
    land(&work->work.displaced);
    idmap_remove(&registry.in_flight, work->id);
    free(work->work.flight.buffers.items);
    free(work->work.displaced.buffers.items);
    free(work->work.members.items);
}

/* Reads the command packets, which disturbs nothing. On a timeout the driver leaves the context's
 * health in the packet of the run that failed. */
static void peek(struct object *work, struct outcome *outcome)
{
    struct ids runs = runs_of(work);
    outcome->state = STATE_COMPLETED;
    for (size_t i = 0; i < runs.count; i++) {
        const struct object *run = object_by_id(runs.items[i]);
        struct handle held = run ? xrt->edge->hold(run->watched) : (struct handle){0};
        const uint32_t *packet = held.impl ? (uint32_t *)xrt_ask(XRT_RUN_PACKET, held) : NULL;
        uint32_t state = packet ? packet_state(packet) : STATE_UNFINISHED;
        outcome->has_health = state == STATE_TIMED_OUT;
        if (outcome->has_health)
            memcpy(outcome->health, packet + 1, HEALTH_SIZE);
        xrt->edge->release(held);
        if (state != STATE_COMPLETED)
            outcome->state = state_is_final(state) ? state : STATE_UNFINISHED;
        if (state_is_final(state) && state != STATE_COMPLETED) {
            outcome->failed_run = i;
            return;
        }
    }
}

static void finish(struct object *work)
{
    struct ids buffers = work->work.flight.buffers;
    land(&work->work.flight);
    idmap_remove(&registry.in_flight, work->id);
    for (size_t i = 0; probe_settings()->buffers == BUFFERS_SCAN && i < buffers.count; i++) {
        struct object *buffer = object_by_id(buffers.items[i]);
        if (buffer)
            contents_scan_after_run(buffer);
    }
}

/* Records a wait that showed the frame in flight to be in `state`. */
static void log_wait(struct object *work, struct event event, uint32_t state)
{
    struct outcome outcome;
    outcome.failed_run = 0;
    outcome.has_health = false;
    if (state_is_final(state) && state != STATE_COMPLETED)
        peek(work, &outcome);
    event.value = state_is_final(state) ? state : STATE_UNFINISHED;
    event.offset = outcome.failed_run;
    event.other = work->work.polls;
    work->work.polls = 0;
    work->work.awaits_program = event.mode == WAIT_NOTICED;
    log_event(event, outcome.has_health ? outcome.health : NULL,
              outcome.has_health ? HEALTH_SIZE : 0);
    if (state_is_final(state))
        finish(work);
}

static uint32_t peek_at_state(struct object *work)
{
    struct outcome outcome;
    peek(work, &outcome);
    return outcome.state;
}

static void notice_if_finished(struct object *work)
{
    if (!work->work.flight.number || !work->work.flight.is_submitted)
        return;
    uint32_t state = peek_at_state(work);
    if (state_is_final(state))
        log_wait(work, (struct event){.kind = EVENT_WAIT, .object = work->id, .mode = WAIT_NOTICED},
                 state);
}

static bool is_bound_to(const struct flight *flight, const struct memory *memory,
                        struct range range)
{
    for (size_t i = 0; i < flight->buffers.count; i++) {
        const struct object *buffer = object_by_id(flight->buffers.items[i]);
        if (buffer && buffer->buffer.memory == memory &&
            !range_is_empty(range_overlap(buffer->buffer.range, range)))
            return true;
    }
    return false;
}

/* With no memory, looks at all the frames. */
static void notice_among(const struct memory *memory, struct range range)
{
    struct ids suspects = {0};
    size_t position = 0;
    for (const struct object *work; (work = idmap_next(&registry.in_flight, &position));)
        if (!memory || is_bound_to(&work->work.flight, memory, range))
            ids_set(&suspects, suspects.count, work->id);
    for (size_t i = 0; i < suspects.count; i++) {
        struct object *work = object_by_id(suspects.items[i]);
        if (xrt->edge->has_died(work->watched))
            object_bury(work);
        else
            notice_if_finished(work);
    }
    free(suspects.items);
}

void frames_notice_finished(const struct memory *memory, struct range range)
{
    if (probe_settings()->buffers != BUFFERS_NONE && memory_is_busy(memory, range))
        notice_among(memory, range);
}

bool frames_have_landed(bool gives_up)
{
    notice_among(NULL, (struct range){0});
    bool have_landed = true;
    size_t position = 0;
    for (struct object *work; (work = idmap_next(&registry.in_flight, &position));)
        have_landed &= work->work.flight.is_straggler |= gives_up;
    return have_landed;
}

void frames_state_stragglers(void)
{
    size_t position = 0;
    for (const struct object *work; (work = idmap_next(&registry.in_flight, &position));)
        probe_gap("frame %" PRIu64
                  " was still in flight when later ones were to be recorded without it; "
                  "what it had in its buffers is missing for those",
                  work->work.flight.number - 1);
}

static void board(struct flight *flight, uint64_t id)
{
    struct object *buffer = object_by_id(id);
    if (!buffer || !ids_set(&flight->buffers, flight->buffers.count, id))
        return;
    buffer_enter_flight(buffer);
    buffer->buffer.was_bound = window_is_open();
}

void frame_bind_late(const struct object *run, struct object *scratchpad)
{
    size_t position = 0;
    for (struct object *work; (work = idmap_next(&registry.in_flight, &position));)
        for (size_t i = 0; i < runs_of(work).count; i++)
            if (runs_of(work).items[i] == run->id)
                board(&work->work.flight, scratchpad->id);
}

static void take_input(struct flight *flight, uint64_t id)
{
    (void)flight;
    struct object *buffer = object_by_id(id);
    if (!buffer)
        return;
    if (buffer->buffer.memory->shadow)
        frames_notice_finished(buffer->buffer.memory, buffer->buffer.range);
    contents_take_for_use(buffer, buffer->buffer.range);
}

static void visit_buffers(struct object *work, void (*visit)(struct flight *flight, uint64_t id))
{
    struct ids runs = runs_of(work);
    for (size_t i = 0; i < runs.count; i++) {
        const struct object *run = object_by_id(runs.items[i]);
        if (!run)
            continue;
        for (size_t argument = 0; argument < run->work.members.count; argument++)
            visit(&work->work.flight, run->work.members.items[argument]);
        visit(&work->work.flight, run->work.scratchpad);
        if (run->work.gave_packet)
            probe_gap("a run was started after xrt::run::get_ert_packet; changes that the program "
                      "made to the packet are not recorded");
    }
}

static void swap_flights(struct work *work)
{
    struct flight other = work->flight;
    work->flight = work->displaced;
    work->displaced = other;
}

/* The start is recorded before it happens: another thread may see the frame finish before the call
 * returns, and a driver may crash in it. */
static void before_start(struct call *call)
{
    if (!window_admit_frame())
        return;
    struct object *work = call->hook->mode == EVENT_RUN
                              ? run_used(call, call->self)
                              : object_used(call, call->self, EVENT_RUNLIST);
    if (!work)
        return;
    notice_if_finished(work);
    if (window_is_open())
        visit_buffers(work, take_input);

    /* XRT refuses to start what is still running, and the earlier frame then goes on. */
    land(&work->work.displaced);
    swap_flights(&work->work);
    work->work.flight.number = call->flight = ++registry.frame_count;
    work->work.flight.is_submitted = work->work.flight.is_straggler = false;
    work->work.callbacks_due += work->work.has_callback;
    visit_buffers(work, board);
    log_require(idmap_put(&registry.in_flight, work->id, work));

    starting = (struct run_place){window_is_open() ? call->flight : 0, 0};
    call->start = log_clock();
    log_event((struct event){.kind = EVENT_START,
                             .time = call->start,
                             .object = work->id,
                             .value = call->flight - 1},
              NULL, 0);
}

static void after_start(struct call *call)
{
    starting.frame = 0;
    struct object *work = find_work(call->self);
    if (!work || work->work.flight.number != call->flight)
        return;
    work->work.flight.is_submitted = true;
    land(&work->work.displaced);
}

static void start_failed(struct call *call, const char *text)
{
    starting.frame = 0;
    struct object *work = find_work(call->self);
    if (!work || !call->flight || work->work.flight.number != call->flight) {
        log_failure(call, FAILURE_OF_CALL, 0, text);
        return;
    }
    land(&work->work.flight);
    swap_flights(&work->work);
    work->work.callbacks_due -= work->work.has_callback;
    if (!work->work.flight.number)
        idmap_remove(&registry.in_flight, work->id);
    log_failure(call, FAILURE_OF_START, work->id, text);
}

const struct observer starts = {before_start, after_start, .failed = start_failed};

static void before_wait(struct call *call)
{
    const struct object *work = find_work(call->self);
    if (!work)
        return;
    call->flight = work->work.flight.number;
    call->was_submitted = work->work.flight.is_submitted;
    call->may_call_back = work->work.has_callback;
}

/* `state` is what the call reported. That is about the frame now in flight only if the frame was
 * already submitted when the call began; if another thread was still starting it, the packet must
 * tell. */
static void conclude_wait(struct call *call, struct object *work, uint32_t state)
{
    const struct flight *flight = &work->work.flight;
    bool is_poll = call->hook->mode == WAIT_POLL;
    struct event event = event_of(call, EVENT_WAIT, work->id);
    event.mode = call->hook->mode;
    event.size = call->timeout;
    if (!flight->number) {
        event.value = state_is_final(state) ? state : STATE_UNFINISHED;
        if (!is_poll || work->work.awaits_program)
            log_event(event, NULL, 0);
        work->work.awaits_program = false;
        return;
    }
    if (flight->number != call->flight || !call->was_submitted)
        state =
            flight->is_submitted && state_is_final(state) ? peek_at_state(work) : STATE_UNFINISHED;
    if (is_poll && !state_is_final(state))
        work->work.polls++;
    else
        log_wait(work, event, state);
}

static void after_wait(struct call *call)
{
    struct object *work = find_work(call->self);
    if (!work)
        return;
    uint32_t state = (uint32_t)call->result;
    if (call->hook->mode == WAIT_THROWING)
        state = state == CV_TIMED_OUT ? STATE_UNFINISHED : STATE_COMPLETED;
    /* run::wait reports its own time limit as it does the driver's. */
    else if (state == STATE_TIMED_OUT && peek_at_state(work) != STATE_TIMED_OUT)
        state = STATE_UNFINISHED;
    conclude_wait(call, work, state);
}

static void wait_failed(struct call *call, const char *text)
{
    struct object *work = find_work(call->self);
    log_failure(call, work ? FAILURE_OF_WAIT : FAILURE_OF_CALL, id_of(work), text);
    if (work)
        conclude_wait(call, work, peek_at_state(work));
}

const struct observer waits = {before_wait, after_wait, .failed = wait_failed};

static void after_polling_done(struct call *call)
{
    struct object *work = find_work(call->self);
    if (work)
        conclude_wait(call, work, (int)call->result ? STATE_COMPLETED : STATE_UNFINISHED);
}

const struct observer polls_done = {before_wait, after_polling_done, .failed = wait_failed};

/* XRT wakes waiters before it calls back, so the run may be in its next frame by now. */
static void on_completion(const void *impl, unsigned state)
{
    if (!log_enter())
        return;
    struct object *run = object_find((struct handle){.impl = (void *)impl}, EVENT_RUN);
    if (run && run->work.callbacks_due && --run->work.callbacks_due == 0 && run->work.flight.number)
        log_wait(run, (struct event){.kind = EVENT_WAIT, .object = run->id, .mode = WAIT_CALLBACK},
                 state);
    probe_leave();
}

/* Callbacks run in order, so ours records the completion before the program acts on it. */
static void before_adding_callback(struct call *call)
{
    struct object *run = object_find(call->self, EVENT_RUN);
    call->may_call_back = true;
    if (run && !run->work.has_callback && call->number == STATE_COMPLETED)
        run->work.has_callback =
            xrt->edge->add_callback(xrt->helpers[XRT_RUN_ADD_CALLBACK], call->self, on_completion);
}

const struct observer adds_callback = {.before = before_adding_callback};
