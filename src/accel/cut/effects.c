#include "accel/cut/effects.h"

#include "accel/analysis/provenance.h"
#include "base/app/alloc.h"
#include "base/app/files/file.h"

struct listing {
    struct effects *effects;
    struct range frames;
    struct walk walk;
    struct provenance provenance;
    struct memory_map spoiled; /* by what came after the window */
    bool has_looks, has_begun, is_past;
};

static void add(struct listing *work, struct effect effect)
{
    effect.event = work->walk.event_count;
    fwrite_unlocked(&effect, sizeof effect, 1, work->effects->file);
    work->effects->count++;
}

static bool is_in_window(const struct listing *work, uint64_t frame)
{
    return frame >= work->frames.start && frame < work->frames.end;
}

/* A look at a part of a large buffer says nothing of the rest. */
static bool is_only_read(const struct listing *work, const struct step *start,
                         const struct binding *binding)
{
    bool was_all_checked = start->event.size == 0;
    return !work->has_looks || (was_all_checked && role_of(&work->provenance.roles, binding->kernel,
                                                           binding->argument) == USE_ONLY_READ);
}

static void add_start(struct listing *work, const struct step *step)
{
    const struct frame *frame = step->frame, *displaced = step->object->displaced;
    work->has_begun = frame->number >= work->frames.start;
    work->is_past = frame->number >= work->frames.end;
    for (size_t i = 0; i < frame->binding_count; i++) {
        const struct binding *binding = &frame->bindings[i];
        if (work->is_past)
            memory_map_set(&work->spoiled, binding->memory, binding->range, &(bool){true});
        else
            add(work,
                (struct effect){.memory = binding->memory,
                                binding->range,
                                binding->run,
                                EFFECT_BINDING,
                                .may_write = provenance_may_write(&work->provenance, frame, i),
                                is_only_read(work, step, binding)});
    }
    if (work->is_past)
        return;
    for (size_t i = 0; i < frame->run_count; i++)
        add(work, (struct effect){.object = step->object->kind == EVENT_RUN ? step->object->id
                                                                            : step->object->runs[i],
                                  .kind = EFFECT_RUN});
    /* A start may be refused because of the frame that it would displace. */
    add(work, (struct effect){.object = step->object->id,
                              displaced ? displaced->number + 1 : 0,
                              .number = frame->number,
                              EVENT_START,
                              is_in_window(work, frame->number)});
}

static bool shows_window(struct listing *work, const struct step *step)
{
    struct range rest = step->range;
    for (struct span piece;
         spans_next(memory_map_of(&work->spoiled, memory_of(step)), &rest, &piece);)
        if (piece.value)
            return false;
    rest = step->range;
    for (struct result result; provenance_next_result(&work->provenance, step, &rest, &result);)
        if (is_in_window(work, result.claim.frame) ||
            (result.rival.kernel && is_in_window(work, result.rival.frame)))
            return true;
    return false;
}

static void add_transfer(struct listing *work, const struct step *step)
{
    const struct event *event = &step->event;
    struct effect effect = {.object = event->object,
                            .memory = memory_of(step),
                            step->range,
                            .kind = event->kind,
                            .is_direct = is_direct(step->object),
                            reaches_device(step)};
    effect.holds_results = event->kind == EVENT_WRITE && !work->has_begun &&
                           (event->mode & (DATA_IS_RESULT | DATA_MAY_BE_RESULT));
    if (event->kind == EVENT_COPY) {
        effect.other = event->other;
        effect.third = step->other->memory->id;
        effect.number = step->other->range.start + event->value;
    }
    if (event->kind == EVENT_READBACK) {
        effect.is_on_device = effect.is_direct || is_recorders_own(event);
        effect.is_digest = is_digest(event);
        bool is_seen = effect.is_digest || shows_results(step);
        effect.is_root = is_seen && shows_window(work, step);
        if (effect.is_root || (is_seen && !work->is_past))
            add(work, effect);
    } else if (is_flushed_result(event) && work->has_begun) {
        return; /* a replay leaves these bytes as its own frames made them */
    } else if (work->is_past && (event->kind != EVENT_SYNC || effect.is_on_device)) {
        memory_map_set(&work->spoiled, effect.memory, effect.range, &(bool){true});
    } else {
        add(work, effect);
    }
}

static void add_step(struct listing *work, const struct step *step)
{
    const struct event *event = &step->event;
    const struct model *model = &work->walk.model;
    bool is_argument = event->kind == EVENT_SET_SCALAR || event->kind == EVENT_SET_BUFFER;
    if (event->kind == EVENT_START)
        add_start(work, step);
    else if (event->kind >= EVENT_WRITE && event->kind <= EVENT_UNOBSERVED)
        add_transfer(work, step);
    else if (is_pointer(event) && !work->is_past)
        add(work, (struct effect){.object = event->object,
                                  event->other,
                                  .memory = step->other->memory->id,
                                  pointer_place(step),
                                  .kind = event->kind});
    else if (event->kind <= EVENT_LIST_RESET && event->kind != EVENT_DESTROY &&
             (!work->is_past || makes_object(event)))
        add(work,
            (struct effect){.object = event->object,
                            event->other,
                            event->kind == EVENT_DEVICE ? 0 : event->value,
                            .kind = event->kind,
                            is_argument && event->mode & ARGUMENT_IS_UPDATE &&
                                is_in_window(work, model->first_frame + model->frame_count - 1)});
}

bool effects_list(struct effects *effects, struct recording *recording,
                  const struct accel_process *process, struct range frames, struct error *error)
{
    *effects = (struct effects){.file = file_temporary_stream(error)};
    if (!effects->file)
        return false;
    struct listing work = {effects, frames, .spoiled.value_size = sizeof(bool),
                           .has_looks = looks_at_buffers(buffers_mode_of(process->stream))};
    provenance_open(&work.provenance, recording, process);
    walk_open(&work.walk, recording, process);
    for (struct step step; walk_next(&work.walk, &step) && !work.walk.model.has_lost_events;) {
        add_step(&work, &step);
        provenance_apply(&work.provenance, &step);
        if (step.event.kind == EVENT_DESTROY)
            memory_map_forget(&work.spoiled, step.event.object);
    }
    walk_close(&work.walk);
    provenance_close(&work.provenance);
    memory_map_free(&work.spoiled);
    return file_rewind_temporary(effects->file, error);
}

const struct effect *effect_at(struct effects *effects, uint64_t position)
{
    struct range *held = &effects->in_memory;
    if (position < held->start || position >= held->end) {
        *held = (struct range){range_size((struct range){COUNT_OF(effects->held), position + 1}),
                               position + 1};
        if (!read_exactly(fileno(effects->file), effects->held,
                          range_size(*held) * sizeof *effects->held,
                          held->start * sizeof *effects->held))
            return NULL;
    }
    return &effects->held[position - held->start];
}

void effects_free(struct effects *effects)
{
    if (effects->file)
        fclose(effects->file);
}
