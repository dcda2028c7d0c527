/* Frames: starting a run or a runlist, and the program's ways of waiting for it. */
#include "probe/core/core.h"
#include "probe/core/cycles.h"
#include "probe/xrt/buffers/addresses.h"
#include "probe/xrt/buffers/bindings.h"
#include "probe/xrt/buffers/contents.h"
#include "probe/xrt/buffers/looks.h"
#include "probe/xrt/buffers/memory.h"
#include "probe/xrt/lifetime.h"
#include "probe/xrt/log.h"
#include "probe/xrt/observers.h"
#include "probe/xrt/runs/completion.h"
#include "probe/xrt/runs/flights.h"
#include "probe/xrt/runs/runs.h"
#include "probe/xrt/window.h"
#include "probe/xrt/window_edges.h"

static struct object *find_work(struct handle handle)
{
    struct object *run = object_find(handle, EVENT_RUN);
    return run ? run : object_find(handle, EVENT_RUNLIST);
}

static void take_inputs(struct flight *flight, struct event *start)
{
    for (size_t i = 0; i < flight->binding_count; i++) {
        if (flight->bindings[i].is_repeat)
            continue;
        struct object *buffer = object_by_id(flight->bindings[i].buffer);
        if (memory_is_busy(buffer->buffer.memory, buffer->buffer.reach) &&
            looks_at_buffers(probe_settings()->buffers))
            notice_among(buffer->buffer.memory, buffer->buffer.reach, false);
        contents_take_for_use(buffer, buffer->buffer.reach);
        look_before(&flight->bindings[i], buffer, start);
        if (buffer->buffer.memory->pointers.root)
            bindings_follow_pointers(flight, i);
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
    addresses_resolve_strays(call, work);

    /* XRT refuses to start what is still running, and the earlier frame then goes on. */
    struct flight *next = &work->work.displaced;
    flight_land(next, false);
    next->number = call->flight = ++registry.frame_count;
    next->is_submitted = next->is_straggler = false;
    struct event start = {.kind = EVENT_START, .object = work->id, .value = call->flight - 1};
    static uint8_t tail[MOST_INSTRUCTIONS_ENTRIES * INSTRUCTIONS_ENTRY_SIZE];
    size_t tail_size = 0;
    bindings_list(next, work);
    if (contents_are_kept()) {
        take_inputs(next, &start);
        tail_size = bindings_name_instructions(work, tail);
    }
    start.mode |= log_is_short_of_space() ? START_HAS_UNCHECKED_INPUT : 0;
    for (size_t i = 0; i < next->binding_count; i++)
        flight_take_buffer(&next->bindings[i]);
    swap_flights(&work->work);
    work->work.callbacks_due += work->work.has_callback;
    flight_join_queue(work);

    starting = (struct run_place){window_is_open() ? call->flight : 0, 0};
    start.time = call->start = log_clock();
    log_event(start, tail, tail_size);
}

static void after_start(struct call *call)
{
    starting.frame = 0;
    struct object *work = find_work(call->self);
    if (!work || work->work.flight.number != call->flight)
        return;
    work->work.flight.is_submitted = true;
    flight_land(&work->work.displaced, false);
}

static void start_failed(struct call *call, const char *text)
{
    starting.frame = 0;
    struct object *work = find_work(call->self);
    if (!work || !call->flight || work->work.flight.number != call->flight) {
        log_failure(call, FAILURE_OF_CALL, 0, text);
        return;
    }
    flight_land(&work->work.flight, false);
    swap_flights(&work->work);
    work->work.callbacks_due -= work->work.has_callback;
    if (!work->work.flight.number)
        flight_leave_queue(work);
    log_failure(call, FAILURE_OF_START, work->id, text);
}

const struct observer starts = {before_start, after_start, .failed = start_failed,
                                .has_site = true};

static void before_wait(struct call *call)
{
    struct object *work = find_work(call->self);
    if (!work)
        return;
    work->work.waiters++;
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
    work->work.waiters -= work->work.waiters > 0;
    if (!flight->number) {
        event.value = state_is_final(state) ? state : STATE_UNFINISHED;
        /* The frame may have finished, and been noticed, after this call had looked. */
        if (!is_poll || (work->work.awaits_program && state_is_final(state)))
            log_event(event, NULL, 0);
        work->work.awaits_program &= !state_is_final(state);
        return;
    }
    if (flight->number != call->flight || !call->was_submitted)
        state =
            flight->is_submitted && state_is_final(state) ? peek_at_state(work) : STATE_UNFINISHED;
    if (state_is_final(state) && looks_at_buffers(probe_settings()->buffers))
        notice_earlier(work);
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
    if (!xrt_enter())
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
