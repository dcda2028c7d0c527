/* The accelerator as a process saw it at one moment: its objects and its frames in flight. */
#pragma once

#include "accel/event.h"
#include "base/bytes.h"
#include "base/cursor.h"
#include "base/idmap.h"
#include "base/range.h"

enum {
    SCRATCHPAD_ARGUMENT = MAX_ARGUMENTS, /* a run's scratchpad counts as an argument */
};

/* What is known of a kernel. Kernels that are described alike share one. */
struct kernel {
    size_t index; /* in the order of first use, within the process */
    const char *name;
    struct parameter {
        const char *name, *type;
    } * parameters;
    size_t parameter_count;
    char *texts;
};

struct argument {
    uint64_t buffer, offset; /* or, with no buffer: */
    struct bytes scalar;
    bool is_set;
};

struct object {
    uint64_t id;
    enum event_kind kind;
    const struct kernel *kernel; /* of a kernel or a run */

    /* A buffer is a range of a memory: of itself, or of an object that outlives it. */
    struct object *memory;
    struct range range;
    uint64_t buffer_mode;
    size_t view_count;

    struct argument *arguments;
    size_t argument_count;
    uint64_t scratchpad;
    uint64_t *runs;
    size_t run_count;
    char *label;
    struct frame *frame, *displaced; /* in flight; and before it, while a start may still fail */
};

/* A buffer as one run of a frame had it. */
struct binding {
    const struct kernel *kernel;
    uint32_t run, argument;
    uint64_t memory;
    struct range range;
};

struct frame {
    uint64_t number, thread, start;
    char *label; /* its kernels: "blur", or "runlist: 4 x blur, edges" */
    size_t run_count;
    struct binding *bindings;
    size_t binding_count;

    bool is_refused; /* XRT would not start it */
    uint64_t state;  /* STATE_UNFINISHED unless it was seen to finish; then also: */
    uint64_t end, failed_run;
    enum wait_mode wait;
    char *error;
    struct bytes health;
};

/* One event, applied. Everything it points to is valid until the next. */
struct step {
    struct event event;
    struct cursor tail;
    struct object *object, *other;
    struct range range;  /* for an event on a buffer: where it falls in the memory */
    struct frame *frame; /* for a start, a wait or their failure: the frame concerned, if any */
};

typedef void frame_observer(const struct frame *frame, void *context);

struct model {
    uint64_t first_frame, frame_count;
    size_t frames_in_flight;
    bool has_lost_events;
    frame_observer *on_frame_over; /* optional: sees each frame once nothing more can be learnt */
    void *context;

    struct idmap objects, kernels;
    struct object *dying;
    struct frame *closing;
};

/* Completes `step` from its event and tail. Fails, changing nothing, on an event that breaks the
 * format's rules. */
bool model_apply(struct model *model, struct step *step, struct error *error);
/* Also shows the frames still in flight to the observer. */
void model_free(struct model *model);

struct object *model_object(const struct model *model, uint64_t id);
/* The runs of a frame's object: a run counts as a list of itself. NULL for one that has died. */
size_t count_runs(const struct object *work);
struct object *model_run(const struct model *model, const struct object *work, size_t position);

/* XRT's own captures have no times. */
static inline bool is_timed(const struct frame *frame)
{
    return frame->start != 0;
}

static inline uint64_t frame_duration(const struct frame *frame)
{
    return frame->end > frame->start ? frame->end - frame->start : 0;
}

static inline enum data_mode cause_of(const struct event *event)
{
    return event->mode & DATA_CAUSE_MASK;
}

/* The recorder moved these bytes, not the program. */
static inline bool is_recorders_own(const struct event *event)
{
    return (event->kind == EVENT_WRITE || event->kind == EVENT_READBACK) &&
           cause_of(event) >= DATA_RESTORED;
}

/* Whether the host's writes and reads reach the device's bytes with no sync. */
static inline bool is_direct(const struct object *buffer)
{
    return buffer->buffer_mode & (BUFFER_IS_SHARED | BUFFER_IS_UNMAPPED);
}
