#include "accel/model/apply.h"

#include "accel/model/kernels.h"
#include "accel/model/rules.h"
#include "base/app/alloc.h"
#include "store/format/hash.h"

#include <stdlib.h>

enum {
    LABEL_KERNELS = 6, /* a label names this many stretches of one kernel, and counts the rest */
};

static struct object *add_object(struct model *model, uint64_t id, enum event_kind kind)
{
    struct object *object = xcalloc(1, sizeof *object);
    object->id = id;
    object->kind = kind;
    require_memory(idmap_put(&model->objects, id, object));
    return object;
}

static void place_buffer(struct model *model, const struct step *step)
{
    struct object *buffer = step->object, *parent = step->other;
    buffer->buffer_mode = step->event.kind == EVENT_BUFFER ? step->event.mode : 0;
    buffer->memory = parent ? parent->memory : buffer;
    buffer->range =
        range_at(parent ? parent->range.start + step->event.offset : 0, step->event.size);
    buffer->memory->view_count += parent != NULL;
    buffer->memory->is_shared |= (buffer->buffer_mode & BUFFER_IS_SHARED) != 0;
    buffer->pointers.value_size = sizeof(uint64_t);
    struct cursor tail = step->tail;
    buffer->allocation.owner = step->event.value;
    buffer->allocation.form = buffer->buffer_mode & BUFFER_FORM_MASK;
    buffer->allocation.flags = cursor_uint(&tail, 8);
    buffer->allocation.group = cursor_uint(&tail, 4);
    if (parent && buffer->allocation.form == BUFFER_SUB)
        buffer->allocation = parent->allocation;
    struct range reach = range_at(cursor_uint(&tail, 8), step->event.size);
    bool is_displaced = (buffer->buffer_mode & BUFFER_IS_DISPLACED) &&
                        fits_within(reach.start, step->event.size, buffer->memory->range.end);
    buffer->reach = is_displaced ? reach : buffer->range;
    struct object *owner = model_object(model, step->event.value);
    if (owner && (buffer->buffer_mode & BUFFER_FORM_MASK) == BUFFER_SCRATCHPAD)
        owner->scratchpad = buffer->id;
}

static void make_object(struct model *model, struct step *step)
{
    struct object *object = step->object = add_object(model, step->event.object, step->event.kind);
    if (object->kind == EVENT_BUFFER || object->kind == EVENT_USER_MEMORY)
        place_buffer(model, step);
    if (object->kind == EVENT_RUN)
        object->kernel = step->other ? step->other->kernel : unknown_kernel(model);
    if (object->kind == EVENT_KERNEL)
        object->kernel = kernel_of_step(model, step);
}

static void set_argument(const struct step *step)
{
    struct object *run = step->object;
    while (run->argument_count <= step->event.value)
        (void)APPEND(run->arguments, run->argument_count);
    struct argument *argument = &run->arguments[step->event.value];
    argument->is_set = true;
    argument->buffer = step->other ? step->other->id : 0;
    argument->offset = step->event.offset;
    struct cursor tail = step->tail;
    argument->window = step->other ? cursor_uint(&tail, 8) : 0;
    argument->mode = step->event.mode;
    argument->group = step->other ? step->event.size : 0;
    argument->scalar.size = 0;
    if (!step->other)
        bytes_append(&argument->scalar, step->tail.at, step->tail.left);
    require_memory(!argument->scalar.failed);
}

static const char *kernel_name_at(const struct model *model, const struct object *work,
                                  size_t position)
{
    const struct object *run = model_run(model, work, position);
    return run ? run->kernel->name : "(unknown)";
}

static char *make_label(const struct model *model, const struct object *work)
{
    if (work->kind == EVENT_RUN)
        return xstrdup(work->kernel->name);
    struct bytes label = {0};
    bytes_format(&label, "runlist:%s", work->run_count ? "" : " empty");
    size_t first = 0;
    for (size_t named = 0, end = 0; first < work->run_count && named < LABEL_KERNELS; named++) {
        const char *name = kernel_name_at(model, work, first);
        while (end < work->run_count && strcmp(kernel_name_at(model, work, end), name) == 0)
            end++;
        bytes_format(&label, named ? ", " : " ");
        if (end - first > 1)
            bytes_format(&label, "%zu x ", end - first);
        bytes_format(&label, "%s", name);
        first = end;
    }
    if (first < work->run_count)
        bytes_format(&label, " and %zu more", work->run_count - first);
    require_memory(!label.failed);
    return (char *)label.data;
}

static void bind(const struct model *model, struct frame *frame, struct binding binding,
                 uint64_t id, uint64_t offset)
{
    const struct object *buffer = model_object(model, id);
    if (!buffer || buffer->kind != EVENT_BUFFER)
        return;
    binding.memory = buffer->memory->id;
    binding.range = (struct range){buffer->reach.start + offset, buffer->reach.end};
    *APPEND(frame->bindings, frame->binding_count) = binding;
    frame->has_pointers |= buffer->memory->pointers.root != NULL;
}

/* What these add may point on in turn. */
static void bind_indirectly(struct model *model, struct frame *frame, size_t first)
{
    for (size_t i = first; i < frame->binding_count; i++) {
        struct binding holder = frame->bindings[i];
        const struct spans *pointers = &model_object(model, holder.memory)->pointers;
        holder.argument = INDIRECT_ARGUMENT;
        for (struct span piece; spans_next(pointers, &holder.range, &piece);) {
            struct object *target =
                piece.value ? model_object(model, *(const uint64_t *)piece.value) : NULL;
            if (!target || target->pointed_to_in == model->runs_started)
                continue;
            target->pointed_to_in = model->runs_started;
            bind(model, frame, holder, target->id, 0);
        }
    }
}

/* The entries are in the order of the runs. */
static uint64_t take_instructions(struct cursor *entries, uint32_t position)
{
    struct cursor ahead = *entries;
    if (ahead.left == 0 || cursor_uint(&ahead, 4) != position)
        return 0;
    *entries = ahead;
    return cursor_uint(entries, 8);
}

static void bind_run(struct model *model, struct frame *frame, const struct object *run,
                     uint32_t position)
{
    size_t first = frame->binding_count;
    model->runs_started++;
    for (uint32_t k = 0; k < run->argument_count; k++)
        bind(model, frame, (struct binding){run->kernel, position, .argument = k},
             run->arguments[k].buffer, run->arguments[k].offset);
    bind(model, frame, (struct binding){run->kernel, position, .argument = SCRATCHPAD_ARGUMENT},
         run->scratchpad, 0);
    if (frame->has_pointers)
        bind_indirectly(model, frame, first);
}

static void follow_pointers(const struct step *step)
{
    if (is_pointer(&step->event))
        require_memory(
            spans_set(&step->other->memory->pointers, pointer_place(step), &step->event.object));
    else if (step->object->memory->pointers.root && step->event.kind == EVENT_WRITE &&
             !is_flushed_result(&step->event))
        require_memory(spans_set(&step->object->memory->pointers, step->range, NULL));
}

static void close_frame(struct model *model, struct frame **slot)
{
    struct frame *frame = *slot;
    if (!frame)
        return;
    *slot = NULL;
    model->frames_in_flight -= slot != &model->closing;
    if (model->on_frame_over)
        model->on_frame_over(frame, model->context);
    free(frame->label);
    free(frame->bindings);
    free(frame->error);
    bytes_free(&frame->health);
    free(frame);
}

static void start_frame(struct model *model, struct step *step)
{
    struct object *work = step->object;
    if (!work->label)
        work->label = make_label(model, work);
    struct frame *frame = xcalloc(1, sizeof *frame);
    frame->number = model->first_frame + step->event.value;
    frame->thread = step->event.thread;
    frame->start = step->event.time;
    frame->label = xstrdup(work->label);
    frame->run_count = count_runs(work);
    struct cursor instructions = step->tail;
    for (uint32_t i = 0; i < frame->run_count; i++) {
        struct object *run = model_run(model, work, i);
        uint64_t checksum = take_instructions(&instructions, i);
        if (!run)
            continue;
        run->kernel = kernel_with_instructions(model, run->kernel, checksum);
        designs_add(&frame->designs, &run->kernel->design);
        bind_run(model, frame, run, i);
    }
    close_frame(model, &work->displaced);
    work->displaced = work->frame;
    step->frame = work->frame = frame;
    model->frame_count = step->event.value + 1;
    model->frames_in_flight++;
}

/* The frame stays readable until the next step. */
static void take_out_of_flight(struct model *model, struct object *work, struct frame *successor)
{
    model->closing = work->frame;
    model->frames_in_flight--;
    work->frame = successor;
}

static void wait_for_frame(struct model *model, struct step *step)
{
    struct frame *frame = step->frame = step->object->frame;
    if (!frame || !step->event.value)
        return;
    frame->state = step->event.value;
    frame->end = step->event.time + step->event.duration;
    frame->wait = step->event.mode;
    frame->failed_run = step->event.offset;
    if (step->tail.left)
        bytes_append(&frame->health, step->tail.at, step->tail.left);
    require_memory(!frame->health.failed);
    close_frame(model, &step->object->displaced);
    take_out_of_flight(model, step->object, NULL);
}

static void fail_frame(struct model *model, struct step *step)
{
    struct object *work = step->object;
    struct frame *frame = step->frame = work ? work->frame : NULL;
    if (!frame)
        return;
    struct cursor texts = step->tail;
    cursor_text(&texts);
    free(frame->error);
    frame->error = xstrdup(cursor_text(&texts));
    if (step->event.mode != FAILURE_OF_START)
        return;
    frame->is_refused = true;
    frame->end = step->event.time + step->event.duration;
    take_out_of_flight(model, work, work->displaced);
    work->displaced = NULL;
}

static void change_list(const struct step *step)
{
    struct object *list = step->object;
    if (step->event.kind == EVENT_LIST_ADD)
        *APPEND(list->runs, list->run_count) = step->event.other;
    else
        list->run_count = 0;
    free(list->label);
    list->label = NULL;
}

static void free_object(struct model *model, struct object *object)
{
    if (!object)
        return;
    close_frame(model, &object->displaced);
    close_frame(model, &object->frame);
    for (size_t i = 0; i < object->argument_count; i++)
        bytes_free(&object->arguments[i].scalar);
    free(object->arguments);
    spans_free(&object->pointers);
    free(object->runs);
    free(object->label);
    free(object);
}

static void destroy(struct model *model, struct object *object)
{
    if (object->memory && object->memory != object)
        object->memory->view_count--;
    model->dying = idmap_remove(&model->objects, object->id);
}

static void settle_last_step(struct model *model)
{
    close_frame(model, &model->closing);
    free_object(model, model->dying);
    model->dying = NULL;
}

/* A frame whose run was made in a lost part of the recording is still worth counting and timing. */
static void stand_in_for_lost_run(struct model *model, const struct event *event)
{
    if (model->has_lost_events && event->kind == EVENT_START && event->object &&
        !model_object(model, event->object))
        add_object(model, event->object, EVENT_RUN)->kernel = unknown_kernel(model);
}

bool model_apply(struct model *model, struct step *step, struct error *error)
{
    settle_last_step(model);
    stand_in_for_lost_run(model, &step->event);
    *step = (struct step){.event = step->event, .tail = step->tail};
    if (!rules_check(model, step, error))
        return false;
    if (makes_object(&step->event))
        make_object(model, step);
    if (step->event.kind <= EVENT_ADD_CONFIG)
        kernels_follow_images(model, step);
    switch (step->event.kind) {
    case EVENT_DESTROY:
        destroy(model, step->object);
        break;
    case EVENT_SET_SCALAR:
    case EVENT_SET_BUFFER:
        set_argument(step);
        break;
    case EVENT_LIST_ADD:
    case EVENT_LIST_RESET:
        change_list(step);
        break;
    case EVENT_WRITE:
    case EVENT_ADDRESS:
        follow_pointers(step);
        break;
    case EVENT_START:
        start_frame(model, step);
        break;
    case EVENT_SKIP:
        model->frame_count = step->event.value;
        break;
    case EVENT_WAIT:
        wait_for_frame(model, step);
        break;
    case EVENT_FAILURE:
        fail_frame(model, step);
        break;
    default:
        break;
    }
    return true;
}

void model_free(struct model *model)
{
    settle_last_step(model);
    size_t position = 0;
    for (struct object *object; (object = idmap_next(&model->objects, &position));)
        free_object(model, object);
    idmap_free(&model->objects);
    kernels_free(model);
}
