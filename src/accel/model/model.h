/* The accelerator as a process saw it at one moment: its objects and its frames in flight. */
#pragma once

#include "accel/record/event.h"
#include "base/containers/bytes.h"
#include "base/containers/idmap.h"
#include "base/containers/spans.h"
#include "base/cursor.h"

enum {
    SCRATCHPAD_ARGUMENT = MAX_ARGUMENTS, /* a run's scratchpad counts as an argument */
    INDIRECT_ARGUMENT,                   /* and so does a buffer whose address is stored in one */
    DESIGNS_NAMED = 3,
};

/* What tells kernels of one name apart. Each part is 0 if there is none, or it is unknown. */
struct kernel_design {
    uint64_t image, module; /* the keys of the xclbin or ELF, and of the module's ELF */
    uint64_t instructions;  /* their checksum, if they are an argument */
};

/* Those of a frame's runs. */
struct designs {
    struct kernel_design first[DESIGNS_NAMED]; /* that are distinct */
    size_t count;
    bool has_more;
    uint64_t key;
};

/* What is known of a kernel. Kernels that are described alike and of one design share one. */
struct accel_kernel {
    size_t index; /* within the process; the same whatever its instructions */
    struct kernel_design design;
    const char *name;
    struct parameter {
        const char *name, *type;
    } * parameters;
    size_t parameter_count;
    char *texts;
    const struct accel_kernel *original; /* that owns all these, and has no instructions */
};

struct argument {
    uint64_t buffer, offset; /* or, with no buffer: */
    struct bytes scalar;
    uint64_t mode;
    uint64_t window; /* what the program added to an address, besides the offset */
    uint64_t group;  /* 1 + the memory group that the kernel wants; 0 if that is unknown */
    bool is_set;
};

struct object {
    uint64_t id;
    enum event_kind kind;
    const struct accel_kernel *kernel; /* of a kernel or a run */
    uint64_t image; /* the key of an ELF, or of a module's or a context's image */
    bool has_several_images;

    /* A buffer is a range of a memory: of itself, or of an object that outlives it. */
    struct object *memory;
    struct range range;
    struct range reach; /* what a kernel gets: the same, unless the buffer is displaced */
    uint64_t buffer_mode;
    struct allocation {
        uint64_t owner, flags;
        uint32_t group;
        enum buffer_mode form;
    } allocation; /* a sub-buffer's is its parent's */
    size_t view_count;
    bool is_shared;         /* of a memory: the device works on the host's mapping of it */
    struct spans pointers;  /* of a memory: the ids of the buffers whose addresses it holds */
    uint64_t pointed_to_in; /* tells the latest run that has it as an indirect argument */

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
    const struct accel_kernel *kernel;
    uint32_t run, argument;
    uint64_t memory;
    struct range range;
};

struct frame {
    uint64_t number, thread, start;
    char *label; /* its kernels: "blur", or "runlist: 4 x blur, edges" */
    struct designs designs;
    size_t run_count;
    struct binding *bindings;
    size_t binding_count;
    bool has_pointers; /* in the memory of some of those */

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
    struct idmap xclbins; /* the keys of their images, by those of their UUIDs */
    size_t instruction_streams;
    uint64_t runs_started;
    struct object *dying;
    struct frame *closing;
};

struct object *model_object(const struct model *model, uint64_t id);
/* The runs of a frame's object: a run counts as a list of itself. NULL for one that has died. */
size_t count_runs(const struct object *work);
struct object *model_run(const struct model *model, const struct object *work, size_t position);

/* An image is known by its reference. */
uint64_t image_key(struct cursor reference);
/* Frames have the same key exactly when they have the same label and designs. */
uint64_t frame_key(const struct frame *frame);

/* Where in its holder's memory the address is that such a step tells of. */
static inline struct range pointer_place(const struct step *step)
{
    return range_at(step->other->range.start + step->event.offset, POINTER_SIZE);
}

/* XRT's own captures have no times. */
static inline bool is_timed(const struct frame *frame)
{
    return frame->start != 0;
}

static inline uint64_t frame_duration(const struct frame *frame)
{
    return frame->end > frame->start ? frame->end - frame->start : 0;
}

/* The recorder moved these bytes, not the program. */
static inline bool is_recorders_own(const struct event *event)
{
    return (event->kind == EVENT_WRITE || event->kind == EVENT_READBACK) &&
           cause_of(event) >= DATA_RESTORED;
}

/* A write of bytes that the host only flushed. */
static inline bool is_flushed_result(const struct event *event)
{
    return event->kind == EVENT_WRITE && (event->mode & DATA_IS_RESULT);
}

/* Whether the host's writes and reads reach the device's bytes with no sync. */
static inline bool is_direct(const struct object *buffer)
{
    return buffer->buffer_mode & (BUFFER_IS_SHARED | BUFFER_IS_UNMAPPED);
}
