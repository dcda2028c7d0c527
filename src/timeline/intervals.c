#include "timeline/intervals.h"

#include "launch/read/outcome.h"
#include "storage/read/capture.h"
#include "storage/read/phases.h"
#include "store/format/note_keys.h"
#include "store/read/stream.h"

#include <stdlib.h>

const char *const interval_kind_names[INTERVAL_KINDS] = {
    "process", "phase", "read", "write", "metadata", "upload", "download", "copy", "wait", "frame"};

struct relay {
    const struct axis *axis;
    size_t job;
    interval_taker *take;
    void *context;

    const struct stream *stream;
    struct interval base; /* what all of the stream's have in common */
};

static void pass_on(const struct relay *relay, struct interval *interval)
{
    const struct axis_job *job = &relay->axis->jobs[relay->job];
    interval->job = relay->job;
    interval->start += job->start;
    interval->end += job->start;
    interval->rank = min_u64(interval->rank, job->rank_count - 1);
    relay->take(interval, relay->context);
}

static void take_op(const struct traced_op *traced, void *relay)
{
    const struct op *op = &traced->op;
    pass_on(relay, &(struct interval){
                       op->kind < DIRECTIONS ? INTERVAL_READ + op->kind : INTERVAL_METADATA,
                       op->start, op->end, .rank = (uint64_t)traced->rank, .pid = traced->pid,
                       .thread = traced->thread, .name = op_kind_name(op->kind),
                       .bytes = is_transfer(op) ? op->length : 0,
                       .fault = op->error                      ? op_error_name(op) ?: "failed"
                                : op->flags & OP_IS_UNFINISHED ? "unfinished"
                                                               : NULL,
                       .op = traced});
}

static void take_phase(const struct phase *phase, void *relay)
{
    pass_on(relay, &(struct interval){INTERVAL_PHASE, phase->start, phase->start + phase->duration,
                                      .rank = (uint64_t)phase->rank, .pid = phase->pid,
                                      .thread = phase->thread, .name = phase->name,
                                      .fault = phase->has_ended ? NULL : "unfinished"});
}

/* One that left no ending is drawn to the job's end. */
static void pass_process(const struct relay *relay, const struct io_job *job,
                         const struct process *process)
{
    uint64_t pid = stream_number(process->first, NOTE_PID);
    struct short_text ending_text = stream_ending_text(process->last);
    uint64_t start = range_size((struct range){job->start_date, process->first->date}), duration;
    char *command = stream_command(process->last);
    pass_on(relay, &(struct interval){
                       INTERVAL_PROCESS, start,
                       process_duration(process, &duration)
                           ? start + duration
                           : max_u64(job->end_date - job->start_date, start),
                       .rank = process->rank, .pid = pid,
                       .thread = process->first->is_in_launch ? pid : 0, .name = command,
                       .fault = stream_ended_well(process->last) ? NULL : ending_text.text});
    free(command);
}

bool each_job_interval(struct io_job *job, size_t number, const struct axis *axis,
                       interval_taker *take, void *context, struct error *error)
{
    struct relay relay = {axis, number, take, .context = context};
    for (size_t i = 0; job->capture && i < job->capture->process_count; i++)
        if (selection_has_rank(job->selection, (int64_t)job->capture->processes[i]->rank))
            pass_process(&relay, job, job->capture->processes[i]);
    each_phase(job, PHASES_UNMEASURED, take_phase, &relay);
    return each_op(job, take_op, &relay, error);
}

static void pass_in_stream(const struct relay *relay, struct interval interval)
{
    interval.job = relay->base.job;
    interval.rank = relay->base.rank;
    interval.pid = relay->base.pid;
    interval.start = axis_time(relay->axis, relay->stream, interval.start);
    interval.end = axis_time(relay->axis, relay->stream, interval.end);
    relay->take(&interval, relay->context);
}

/* A frame that never finished is drawn to the end of its process. */
static void take_frame(const struct frame *frame, void *context)
{
    const struct relay *relay = context;
    bool is_open = frame->state == STATE_UNFINISHED && !frame->is_refused;
    uint64_t end = is_open ? max_u64(relay->base.end, relay->stream->ending.time) : frame->end;
    pass_in_stream(relay, (struct interval){
                              INTERVAL_FRAME, frame->start, max_u64(frame->start, end),
                              .thread = frame->thread, .name = frame->label,
                              .fault = frame->is_refused                 ? "refused"
                                       : frame->state == STATE_COMPLETED ? NULL
                                                                         : state_name(frame->state),
                              .has_number = true, .number = frame->number});
}

static void take_step(const struct relay *relay, const struct step *step)
{
    const struct event *event = &step->event;
    struct interval interval = {.start = event->time,
                                .end = event->time + event->duration,
                                .thread = event->thread,
                                .bytes = event->size,
                                .has_number = true,
                                .number = event->object};
    if (movement_of(step) != MOVES_NOTHING) {
        interval.kind = movement_of(step) == MOVES_UP ? INTERVAL_UPLOAD : INTERVAL_DOWNLOAD;
    } else if (event->kind == EVENT_COPY) {
        interval.kind = INTERVAL_COPY;
    } else if (event->kind == EVENT_WAIT && event->mode != WAIT_NOTICED) {
        interval.kind = INTERVAL_WAIT;
        interval.bytes = 0;
        interval.has_number = step->frame;
        interval.number = step->frame ? step->frame->number : 0;
    } else {
        return;
    }
    interval.name = interval.kind == INTERVAL_WAIT ? wait_name(event->mode)
                                                   : interval_kind_names[interval.kind];
    pass_in_stream(relay, interval);
}

void each_accel_interval(struct recording *recording, const struct accel_process *process,
                         const struct axis *axis, interval_taker *take, void *context)
{
    const struct stream *stream = process->stream;
    if (stream->job >= axis->job_count || stream->is_job)
        return;
    struct relay relay = {axis,
                          stream->job,
                          take,
                          context,
                          stream,
                          .base = {.job = stream->job,
                                   .rank = recording->processes[stream->process].rank,
                                   .pid = stream_number(stream, NOTE_PID)}};
    struct walk walk;
    walk_open(&walk, recording, process);
    walk.model.on_frame_over = take_frame;
    walk.model.context = &relay;
    for (struct step step; walk_next(&walk, &step);) {
        relay.base.end = max_u64(relay.base.end, step.event.time + step.event.duration);
        take_step(&relay, &step);
    }
    walk_close(&walk);
}
