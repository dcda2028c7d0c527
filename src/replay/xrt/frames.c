/* Starts frames and waits for them, each in the way that the program did. */
#include "replay/xrt/actions.h"

#include "base/os/clock.h"

#include <sched.h>
#include <unistd.h>

enum {
    EAGER_POLLS = 2000,
    POLL_PAUSE_US = 50,
};

static uint64_t state_of_packet(const struct player *player, uint64_t run)
{
    word packet = 0;
    struct error ignored;
    if (twin_of(player, run))
        xrt_call(RUN_PACKET, WORDS(handle_of(player, run)), &packet, &ignored);
    return packet ? packet_state((const uint32_t *)packet) : STATE_UNFINISHED;
}

static const struct object *work_of(const struct player *player, const struct twin *twin)
{
    const struct object *work = model_object(&player->walk.model, twin->id);
    return work ? work : player->step.object; /* which is being destroyed */
}

/* After XRT has reported a failure, the packets tell which run failed, and how. */
static uint64_t find_failure(const struct player *player, struct twin *twin)
{
    const struct object *work = work_of(player, twin);
    for (size_t i = 0; i < count_runs(work); i++) {
        uint64_t state = state_of_packet(player, twin->is_list ? work->runs[i] : twin->id);
        if (state_is_final(state) && state != STATE_COMPLETED) {
            twin->failed_run = i;
            return state;
        }
    }
    return STATE_ERROR;
}

static void give_sample(struct board *board, struct sample sample)
{
    uint64_t given = atomic_load_explicit(&board->samples_given, memory_order_relaxed);
    while (given - board->samples_taken == SAMPLE_RING)
        usleep(POLL_PAUSE_US);
    board->samples[given % SAMPLE_RING] = sample;
    atomic_store_explicit(&board->samples_given, given + 1, memory_order_release);
}

static void keep_failure(struct twin *twin, const struct error *failure)
{
    snprintf(twin->failure, sizeof twin->failure, "%.255s", failure->text);
}

static void note_state(const struct player *player, struct twin *twin, uint64_t state)
{
    if (twin->state != STATE_UNFINISHED || !state_is_final(state))
        return;
    twin->state = state;
    if (state != STATE_COMPLETED)
        find_failure(player, twin);
    else
        give_sample(player->board,
                    (struct sample){twin->frame_key, clock_now() - twin->started_at});
}

/* A limit of 0 is none. A wait that throws has shown how the frame ended. */
static void call_wait(const struct player *player, struct twin *twin, bool throws,
                      uint64_t milliseconds)
{
    enum xrt_call wait = twin->is_list                          ? RUNLIST_WAIT
                         : throws && xrt_has(RUN_WAIT_THROWING) ? RUN_WAIT_THROWING
                                                                : RUN_WAIT;
    word result;
    uint64_t state;
    struct error failure;
    bool has_thrown =
        !xrt_call(wait, WORDS((word)&twin->handle, (word)&milliseconds), &result, &failure);
    if (has_thrown)
        keep_failure(twin, &failure);
    if (has_thrown)
        state = find_failure(player, twin);
    else if (wait != RUN_WAIT)
        state = (uint32_t)result == CV_TIMED_OUT ? STATE_UNFINISHED : STATE_COMPLETED;
    else if ((uint32_t)result == STATE_TIMED_OUT && milliseconds) /* whose limit was it? */
        state = state_of_packet(player, twin->id) == STATE_TIMED_OUT ? STATE_TIMED_OUT
                                                                     : STATE_UNFINISHED;
    else
        state = (uint32_t)result;
    twin->needs_wait = !state_is_final(state);
    note_state(player, twin, state);
}

/* Looking at the packet tells XRT nothing, which then still refuses a new start. */
static bool poll_until_final(const struct player *player, struct twin *twin, bool only_looks,
                             struct error *error)
{
    only_looks &= !twin->is_list && xrt_has(RUN_PACKET);
    for (unsigned polls = 0;; polls++) {
        word state = only_looks ? state_of_packet(player, twin->id) : 0;
        if (!only_looks && !xrt_call(twin->is_list ? RUNLIST_STATE : RUN_STATE,
                                     WORDS((word)&twin->handle), &state, error))
            return false;
        if (state_is_final((uint32_t)state)) {
            twin->needs_wait = only_looks;
            note_state(player, twin, (uint32_t)state);
            return true;
        }
        if (polls < EAGER_POLLS)
            sched_yield();
        else
            usleep(POLL_PAUSE_US);
    }
}

static void report_state(struct player *player, const struct twin *twin, uint64_t recorded,
                         uint64_t recorded_run)
{
    const struct object *work = work_of(player, twin);
    bool has_failed = twin->state != STATE_COMPLETED;
    uint64_t position = has_failed && (recorded == STATE_COMPLETED || recorded == STATE_UNFINISHED)
                            ? twin->failed_run
                        : has_failed ? min_u64(twin->failed_run, recorded_run)
                                     : recorded_run;
    const struct object *run = !twin->is_list ? work
                               : position < count_runs(work)
                                   ? model_run(&player->walk.model, work, position)
                                   : NULL;
    struct difference difference = {
        .kind = DIFFERENCE_OF_STATE,
        .place =
            place_of(twin->frame, position, run ? run->kernel : &(struct kernel){.name = ""}, 0, 0),
        /* In a list, the runs before the one that failed have completed. */
        .recorded = position < recorded_run ? STATE_COMPLETED : recorded,
        .replayed = position < twin->failed_run ? STATE_COMPLETED : twin->state,
    };
    memcpy(difference.error, twin->failure, sizeof difference.error);
    verifier_report(&player->verifier, &difference);
}

/* How an abort races with its run is no property of the frame. */
static void judge(struct player *player, struct twin *twin, uint64_t recorded,
                  uint64_t recorded_run)
{
    struct replay_counts *counts = &player->board->counts;
    bool is_first = player->verifier.iteration == 0;
    twin->is_unjudged = false;
    if (recorded == STATE_UNFINISHED && twin->state == STATE_COMPLETED)
        counts->finished_now += is_first;
    else if (recorded == twin->state && recorded_run == twin->failed_run)
        counts->failed_again += is_first && recorded != STATE_COMPLETED;
    else if (recorded != STATE_ABORTED)
        report_state(player, twin, recorded, recorded_run);
}

void twin_settle(struct player *player, struct twin *twin)
{
    if (twin->needs_wait) {
        const struct object *work = work_of(player, twin);
        player_announce(
            player, "waiting for",
            &(struct frame){.number = twin->frame, .label = work->label ? work->label : ""});
        call_wait(player, twin, false, 0);
    }
    if (twin->is_unjudged)
        judge(player, twin, STATE_UNFINISHED, 0);
}

bool start_frame(struct player *player, const struct step *step, struct error *error)
{
    struct twin *twin = twin_of(player, step->event.object);
    bool was_refused =
        frame_set_has(&player->verifier.provenance.refused_frames, step->frame->number);
    if (!was_refused && (twin->needs_wait || twin->is_unjudged)) {
        twin_settle(player, twin);
        player_announce(player, "starting", step->frame);
    }
    if (!was_refused && !prepare_arguments(player, step, error))
        return false;
    /* A refused start leaves the frame before it in flight, so the twin changes only afterwards. */
    struct twin next = {twin->id,
                        twin->handle,
                        .has_replacements = twin->has_replacements,
                        twin->is_list,
                        .frame = step->frame->number,
                        .frame_key = frame_key(step->frame)};
    enum xrt_call start = twin->is_list ? RUNLIST_EXECUTE : RUN_START;
    player->board->counts.frames++;
    next.started_at = clock_now();
    if (!xrt_call(start, WORDS((word)&twin->handle), NULL, error)) {
        keep_failure(&next, error);
        next.state = STATE_REFUSED;
        if (was_refused)
            judge(player, &next, STATE_REFUSED, 0);
        else
            report_state(player, &next, STATE_COMPLETED, 0);
        return was_refused;
    }
    *twin = next;
    twin->needs_wait = twin->is_unjudged = true;
    if (was_refused) {
        call_wait(player, twin, false, 0);
        judge(player, twin, STATE_REFUSED, 0);
    }
    return true;
}

static bool await_end(struct player *player, struct twin *twin, const struct event *event,
                      struct error *error)
{
    word state;
    if (event->mode == WAIT_POLL || event->mode == WAIT_NOTICED)
        return poll_until_final(player, twin, event->mode == WAIT_NOTICED, error);
    if (event->mode == WAIT_ABORT && event->value == STATE_ABORTED && !twin->is_list) {
        if (!xrt_call(RUN_ABORT, WORDS((word)&twin->handle), &state, error))
            return false;
        note_state(player, twin, (uint32_t)state);
    }
    /* With no limit, whatever the program's was: a slower device gives the same results. */
    call_wait(player, twin, event->mode == WAIT_THROWING, 0);
    return true;
}

bool wait_for_frame(struct player *player, const struct step *step, struct error *error)
{
    const struct event *event = &step->event;
    struct twin *twin = twin_of(player, event->object);
    bool is_final = state_is_final(event->value);
    if (twin->needs_wait && is_final && !await_end(player, twin, event, error))
        return false;
    if (twin->needs_wait && !is_final && event->size > 0)
        call_wait(player, twin, event->mode == WAIT_THROWING, min_u64(event->size, INT32_MAX));
    if (is_final && step->frame && twin->is_unjudged)
        judge(player, twin, event->value, event->offset);
    return true;
}

bool add_to_list(struct player *player, const struct step *step, struct error *error)
{
    twin_settle(player, twin_of(player, step->event.object));
    return xrt_call(
        RUNLIST_ADD,
        WORDS(handle_of(player, step->event.object), handle_of(player, step->event.other)), NULL,
        error);
}

bool reset_list(struct player *player, const struct step *step, struct error *error)
{
    twin_settle(player, twin_of(player, step->event.object));
    return xrt_call(RUNLIST_RESET, WORDS(handle_of(player, step->event.object)), NULL, error);
}
