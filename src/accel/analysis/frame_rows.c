#include "accel/analysis/frame_rows.h"

#include "accel/model/describe.h"
#include "base/app/alloc.h"

#include <stdlib.h>

/* Frames end out of order, so each waits here until those before it have ended too. */
struct waiting_frame {
    struct waiting_frame *next;
    struct frame frame; /* a copy, without its pointers */
    bool is_over;
    struct kernel_design *designs; /* of each run */
    struct bytes
        runs; /* each run's kernel and arguments, then the error and the health, as texts */
};

struct queue {
    struct waiting_frame *first, **end;
    struct idmap by_number;
    frame_row_observer *observe;
    void *context;
};

static void append_text(struct bytes *texts, const void *text, size_t length)
{
    bytes_append(texts, text, length);
    bytes_append(texts, "", 1);
    require_memory(!texts->failed);
}

static void enqueue(struct queue *queue, const struct model *model, const struct step *start)
{
    struct waiting_frame *waiting = xcalloc(1, sizeof *waiting);
    struct bytes arguments = {0};
    waiting->designs = xcalloc(start->frame->run_count + 1, sizeof *waiting->designs);
    for (size_t i = 0; i < start->frame->run_count; i++) {
        const struct object *run = model_run(model, start->object, i);
        const char *kernel = run ? run->kernel->name : "(unknown)";
        waiting->designs[i] = run ? run->kernel->design : (struct kernel_design){0};
        arguments.size = 0;
        /* Past a loss they may have changed unseen. */
        if (run && !model->has_lost_events)
            describe_arguments(run, &arguments);
        require_memory(!arguments.failed);
        append_text(&waiting->runs, kernel, strlen(kernel));
        append_text(&waiting->runs, arguments.data, arguments.size);
    }
    bytes_free(&arguments);
    require_memory(idmap_put(&queue->by_number, start->frame->number, waiting));
    *queue->end = waiting;
    queue->end = &waiting->next;
}

/* When a run of a list fails, those before it have completed and XRT aborts those after it. */
static const char *state_of_run(const struct frame *frame, uint64_t run)
{
    if (frame->is_refused)
        return "refused";
    if (frame->state == STATE_UNFINISHED || frame->state == STATE_COMPLETED ||
        run == frame->failed_run)
        return state_name(frame->state);
    return state_name(run < frame->failed_run ? STATE_COMPLETED : STATE_ABORTED);
}

static void emit(const struct queue *queue, const struct waiting_frame *waiting)
{
    const struct frame *frame = &waiting->frame;
    struct cursor runs = cursor_over(waiting->runs.data, waiting->runs.size), rest = runs;
    for (size_t i = 0; i < 2 * frame->run_count; i++)
        cursor_text(&rest);
    const char *error = cursor_text(&rest), *health = cursor_text(&rest);
    struct frame_row row = {
        .frame = frame->number,
        .thread = frame->thread,
        .start = frame->start,
        .duration = frame_duration(frame),
        .has_duration = frame->state != STATE_UNFINISHED && is_timed(frame),
        .wait = frame->state != STATE_UNFINISHED ? wait_name(frame->wait) : "",
    };
    do {
        row.kernel = frame->run_count ? cursor_text(&runs) : NULL;
        row.arguments = frame->run_count ? cursor_text(&runs) : "";
        row.design = waiting->designs[row.run];
        row.state = state_of_run(frame, row.run);
        row.error = row.run == frame->failed_run ? error : "";
        row.health = row.run == frame->failed_run ? health : "";
        queue->observe(&row, queue->context);
    } while (++row.run < frame->run_count);
}

static void complete(const struct frame *frame, void *context)
{
    struct queue *queue = context;
    struct waiting_frame *waiting = idmap_remove(&queue->by_number, frame->number);
    struct bytes health = {0};
    describe_health(cursor_over(frame->health.data, frame->health.size), &health);
    append_text(&waiting->runs, frame->error, frame->error ? strlen(frame->error) : 0);
    append_text(&waiting->runs, health.data, health.size);
    bytes_free(&health);
    waiting->frame = *frame;
    waiting->is_over = true;

    while ((waiting = queue->first) && waiting->is_over) {
        emit(queue, waiting);
        queue->first = waiting->next;
        bytes_free(&waiting->runs);
        free(waiting->designs);
        free(waiting);
    }
    if (!queue->first)
        queue->end = &queue->first;
}

void frame_rows(struct recording *recording, const struct accel_process *process,
                frame_row_observer *observe, void *context)
{
    struct queue queue = {.end = &queue.first, .observe = observe, .context = context};
    struct walk walk;
    walk_open(&walk, recording, process);
    walk.model.on_frame_over = complete;
    walk.model.context = &queue;
    for (struct step step; walk_next(&walk, &step);)
        if (step.event.kind == EVENT_START)
            enqueue(&queue, &walk.model, &step);
    walk_close(&walk);
    idmap_free(&queue.by_number);
}
