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
    if (replica_of(player, run))
        xrt_call(RUN_PACKET, WORDS(handle_of(player, run)), &packet, &ignored);
    return packet ? packet_state((const uint32_t *)packet) : STATE_UNFINISHED;
}

static const struct object *work_of(const struct player *player, const struct replica *replica)
{
    const struct object *work = model_object(&player->walk.model, replica->id);
    return work ? work : player->step.object; /* which is being destroyed */
}

/* After XRT has reported a failure, the packets tell which run failed, and how. */
static uint64_t find_failure(const struct player *player, struct replica *replica)
{
    const struct object *work = work_of(player, replica);
    for (size_t i = 0; i < count_runs(work); i++) {
        uint64_t state = state_of_packet(player, replica->is_list ? work->runs[i] : replica->id);
        if (state_is_final(state) && state != STATE_COMPLETED) {
            replica->failed_run = i;
            return state;
        }
    }
    return STATE_ERROR;
}

static void give_sample(struct shared_state *shared, struct sample sample)
{
    uint64_t given = atomic_load_explicit(&shared->samples_given, memory_order_relaxed);
    while (given - shared->samples_taken == SAMPLE_RING)
        usleep(POLL_PAUSE_US);
    shared->samples[given % SAMPLE_RING] = sample;
    atomic_store_explicit(&shared->samples_given, given + 1, memory_order_release);
}

static void keep_failure(struct replica *replica, const struct error *failure)
{
    snprintf(replica->failure, sizeof replica->failure, "%.255s", failure->text);
}

static void note_state(const struct player *player, struct replica *replica, uint64_t state)
{
    if (replica->state != STATE_UNFINISHED || !state_is_final(state))
        return;
    replica->state = state;
    if (state != STATE_COMPLETED)
        find_failure(player, replica);
    else
        give_sample(player->shared,
                    (struct sample){replica->frame_key, clock_now() - replica->started_at});
}

/* A limit of 0 is none. A wait that throws has shown how the frame ended. */
static void call_wait(const struct player *player, struct replica *replica, bool throws,
                      uint64_t milliseconds)
{
    enum xrt_call wait = replica->is_list                       ? RUNLIST_WAIT
                         : throws && xrt_has(RUN_WAIT_THROWING) ? RUN_WAIT_THROWING
                                                                : RUN_WAIT;
    word result;
    uint64_t state;
    struct error failure;
    bool has_thrown =
        !xrt_call(wait, WORDS((word)&replica->handle, (word)&milliseconds), &result, &failure);
    if (has_thrown)
        keep_failure(replica, &failure);
    if (has_thrown)
        state = find_failure(player, replica);
    else if (wait != RUN_WAIT)
        state = (uint32_t)result == CV_TIMED_OUT ? STATE_UNFINISHED : STATE_COMPLETED;
    else if ((uint32_t)result == STATE_TIMED_OUT && milliseconds) /* whose limit was it? */
        state = state_of_packet(player, replica->id) == STATE_TIMED_OUT ? STATE_TIMED_OUT
                                                                        : STATE_UNFINISHED;
    else
        state = (uint32_t)result;
    replica->needs_wait = !state_is_final(state);
    note_state(player, replica, state);
}

/* Looking at the packet tells XRT nothing, which then still refuses a new start. */
static bool poll_until_final(const struct player *player, struct replica *replica, bool only_looks,
                             struct error *error)
{
    only_looks &= !replica->is_list && xrt_has(RUN_PACKET);
    for (unsigned polls = 0;; polls++) {
        word state = only_looks ? state_of_packet(player, replica->id) : 0;
        if (!only_looks && !xrt_call(replica->is_list ? RUNLIST_STATE : RUN_STATE,
                                     WORDS((word)&replica->handle), &state, error))
            return false;
        if (state_is_final((uint32_t)state)) {
            replica->needs_wait = only_looks;
            note_state(player, replica, (uint32_t)state);
            return true;
        }
        if (polls < EAGER_POLLS)
            sched_yield();
        else
            usleep(POLL_PAUSE_US);
    }
}

static void report_state(struct player *player, const struct replica *replica, uint64_t recorded,
                         uint64_t recorded_run)
{
    const struct object *work = work_of(player, replica);
    bool has_failed = replica->state != STATE_COMPLETED;
    uint64_t position = has_failed && (recorded == STATE_COMPLETED || recorded == STATE_UNFINISHED)
                            ? replica->failed_run
                        : has_failed ? min_u64(replica->failed_run, recorded_run)
                                     : recorded_run;
    const struct object *run = !replica->is_list ? work
                               : position < count_runs(work)
                                   ? model_run(&player->walk.model, work, position)
                                   : NULL;
    struct difference difference = {
        .kind = DIFFERENCE_OF_STATE,
        .place = place_of(replica->frame, position,
                          run ? run->kernel : &(struct accel_kernel){.name = ""}, 0, 0),
        /* In a list, the runs before the one that failed have completed. */
        .recorded = position < recorded_run ? STATE_COMPLETED : recorded,
        .replayed = position < replica->failed_run ? STATE_COMPLETED : replica->state,
    };
    memcpy(difference.error, replica->failure, sizeof difference.error);
    verifier_report(&player->verifier, &difference);
}

/* How an abort races with its run is no property of the frame. */
static void judge(struct player *player, struct replica *replica, uint64_t recorded,
                  uint64_t recorded_run)
{
    struct replay_counts *counts = &player->shared->counts;
    bool is_first = player->verifier.iteration == 0;
    replica->is_unjudged = false;
    if (recorded == STATE_UNFINISHED && replica->state == STATE_COMPLETED)
        counts->finished_now += is_first;
    else if (recorded == replica->state && recorded_run == replica->failed_run)
        counts->failed_again += is_first && recorded != STATE_COMPLETED;
    else if (recorded != STATE_ABORTED)
        report_state(player, replica, recorded, recorded_run);
}

void replica_wait(struct player *player, struct replica *replica)
{
    if (replica->needs_wait) {
        const struct object *work = work_of(player, replica);
        player_announce(
            player, "waiting for",
            &(struct frame){.number = replica->frame, .label = work->label ? work->label : ""});
        call_wait(player, replica, false, 0);
    }
    if (replica->is_unjudged)
        judge(player, replica, STATE_UNFINISHED, 0);
}

bool start_frame(struct player *player, const struct step *step, struct error *error)
{
    struct replica *replica = replica_of(player, step->event.object);
    bool was_refused =
        frame_set_has(&player->verifier.provenance.refused_frames, step->frame->number);
    if (!was_refused && (replica->needs_wait || replica->is_unjudged)) {
        replica_wait(player, replica);
        player_announce(player, "starting", step->frame);
    }
    if (!was_refused && !prepare_arguments(player, step, error))
        return false;
    /* A refused start leaves the frame before it in flight, so the replica changes only afterwards.
     */
    struct replica next = {replica->id,
                           replica->handle,
                           .has_replacements = replica->has_replacements,
                           replica->is_list,
                           .frame = step->frame->number,
                           .frame_key = frame_key(step->frame)};
    enum xrt_call start = replica->is_list ? RUNLIST_EXECUTE : RUN_START;
    player->shared->counts.frames++;
    next.started_at = clock_now();
    if (!xrt_call(start, WORDS((word)&replica->handle), NULL, error)) {
        keep_failure(&next, error);
        next.state = STATE_REFUSED;
        if (was_refused)
            judge(player, &next, STATE_REFUSED, 0);
        else
            report_state(player, &next, STATE_COMPLETED, 0);
        return was_refused;
    }
    *replica = next;
    replica->needs_wait = replica->is_unjudged = true;
    if (was_refused) {
        call_wait(player, replica, false, 0);
        judge(player, replica, STATE_REFUSED, 0);
    }
    return true;
}

static bool await_end(struct player *player, struct replica *replica, const struct event *event,
                      struct error *error)
{
    word state;
    if (event->mode == WAIT_POLL || event->mode == WAIT_NOTICED)
        return poll_until_final(player, replica, event->mode == WAIT_NOTICED, error);
    if (event->mode == WAIT_ABORT && event->value == STATE_ABORTED && !replica->is_list) {
        if (!xrt_call(RUN_ABORT, WORDS((word)&replica->handle), &state, error))
            return false;
        note_state(player, replica, (uint32_t)state);
    }
    /* With no limit, whatever the program's was: a slower device gives the same results. */
    call_wait(player, replica, event->mode == WAIT_THROWING, 0);
    return true;
}

bool wait_for_frame(struct player *player, const struct step *step, struct error *error)
{
    const struct event *event = &step->event;
    struct replica *replica = replica_of(player, event->object);
    bool is_final = state_is_final(event->value);
    if (replica->needs_wait && is_final && !await_end(player, replica, event, error))
        return false;
    if (replica->needs_wait && !is_final && event->size > 0)
        call_wait(player, replica, event->mode == WAIT_THROWING, min_u64(event->size, INT32_MAX));
    if (is_final && step->frame && replica->is_unjudged)
        judge(player, replica, event->value, event->offset);
    return true;
}

bool add_to_list(struct player *player, const struct step *step, struct error *error)
{
    replica_wait(player, replica_of(player, step->event.object));
    return xrt_call(
        RUNLIST_ADD,
        WORDS(handle_of(player, step->event.object), handle_of(player, step->event.other)), NULL,
        error);
}

bool reset_list(struct player *player, const struct step *step, struct error *error)
{
    replica_wait(player, replica_of(player, step->event.object));
    return xrt_call(RUNLIST_RESET, WORDS(handle_of(player, step->event.object)), NULL, error);
}
