#include "accel/provenance.h"

#include "base/alloc.h"
#include "store/blob_reader.h"

enum {
    MAX_CLAIMS = 4,
};

/* Bytes with no history are blank: zeros that the host never uploaded and no run has had. */
struct history {
    struct claim claims[MAX_CLAIMS]; /* the latest for each kernel and argument */
};

static const struct history no_claims;

static uint64_t key_of(const struct kernel *kernel, uint32_t argument)
{
    return kernel->index * (MAX_ARGUMENTS + 1) + argument;
}

bool provenance_is_output(const struct provenance *provenance, const struct kernel *kernel,
                          uint32_t argument)
{
    return idmap_get(&provenance->outputs, key_of(kernel, argument));
}

bool provenance_may_write(const struct provenance *provenance, const struct frame *frame,
                          size_t position)
{
    const struct binding *own = &frame->bindings[position], *other = own;
    if (provenance_is_output(provenance, own->kernel, own->argument))
        return true;
    while (other > frame->bindings && other[-1].run == own->run)
        other--;
    for (; other < frame->bindings + frame->binding_count && other->run == own->run; other++)
        if (provenance_is_output(provenance, other->kernel, other->argument))
            return false;
    return true;
}

static void learn_output(struct provenance *provenance, const struct kernel *kernel,
                         uint32_t argument)
{
    if (provenance->is_learning)
        require_memory(idmap_put(&provenance->outputs, key_of(kernel, argument), provenance));
}

static bool is_output(const struct provenance *provenance, const struct claim *claim)
{
    return provenance_is_output(provenance, claim->kernel, claim->argument);
}

static bool is_earlier(const struct claim *a, const struct claim *b)
{
    return a->frame != b->frame ? a->frame < b->frame : a->run < b->run;
}

/* The last output wrote last. Among the others, what was produced came before what consumed it. */
static bool is_likelier(const struct provenance *provenance, const struct claim *a,
                        const struct claim *b)
{
    if (is_output(provenance, a) != is_output(provenance, b))
        return is_output(provenance, a);
    return is_output(provenance, a) ? is_earlier(b, a) : is_earlier(a, b);
}

static void add_claim(const struct provenance *provenance, struct history *history,
                      const struct claim *claim)
{
    struct claim *least_likely = history->claims;
    for (struct claim *slot = history->claims; slot < history->claims + MAX_CLAIMS; slot++) {
        if (!slot->kernel || (slot->kernel == claim->kernel && slot->argument == claim->argument)) {
            *slot = *claim;
            return;
        }
        if (is_likelier(provenance, least_likely, slot))
            least_likely = slot;
    }
    *least_likely = *claim;
}

static void claim_binding(struct provenance *provenance, uint64_t frame,
                          const struct binding *binding)
{
    const struct spans *spans = memory_map_of(&provenance->bytes, binding->memory);
    struct claim claim = {binding->kernel, frame, binding->range.start, binding->run,
                          binding->argument};
    struct range rest = binding->range;
    for (struct span piece; spans_next(spans, &rest, &piece);) {
        /* Nobody hands a kernel a blank buffer to read. */
        if (!piece.value && range_size(piece.range) == range_size(binding->range))
            learn_output(provenance, binding->kernel, binding->argument);
        struct history history = piece.value ? *(const struct history *)piece.value : no_claims;
        add_claim(provenance, &history, &claim);
        memory_map_set(&provenance->bytes, binding->memory, piece.range, &history);
    }
}

static void drop_claims(struct provenance *provenance, uint64_t memory, struct range range)
{
    memory_map_set(&provenance->bytes, memory, range, &no_claims);
}

bool shows_results(const struct step *step)
{
    const struct event *event = &step->event;
    return event->kind == EVENT_READBACK && !(event->mode & DATA_IS_OMITTED) &&
           cause_of(event) != DATA_RACING &&
           (cause_of(event) != DATA_CALL || is_direct(step->object));
}

bool reaches_device(const struct step *step)
{
    const struct event *event = &step->event;
    if (event->kind == EVENT_WRITE)
        return is_direct(step->object) || cause_of(event) == DATA_LATE ||
               cause_of(event) == DATA_RESTORED || step->object->kind == EVENT_USER_MEMORY;
    return event->kind == EVENT_SYNC && event->mode == SYNC_TO_DEVICE;
}

bool provenance_next_result(struct provenance *provenance, const struct step *step,
                            struct range *rest, struct result *result)
{
    const struct spans *spans = memory_map_of(&provenance->bytes, memory_of(step));
    for (struct span piece; spans_next(spans, rest, &piece);) {
        const struct history *history = piece.value;
        if (!history || !history->claims[0].kernel)
            continue;
        *result = (struct result){.range = piece.range, .claim = history->claims[0]};
        for (size_t i = 1; i < MAX_CLAIMS && history->claims[i].kernel; i++) {
            bool wins = is_likelier(provenance, &history->claims[i], &result->claim);
            result->rival = wins ? result->claim : history->claims[i];
            result->claim = wins ? history->claims[i] : result->claim;
        }
        if (!provenance->is_learning && is_output(provenance, &result->claim))
            result->rival = (struct claim){0};
        return true;
    }
    return false;
}

/* Returns whether the step's bytes differ from those of the buffer's previous write or readback. */
static bool note_contents(struct provenance *provenance, const struct step *step)
{
    uintptr_t digest = (checksum_of(step->tail.at, step->tail.left) + step->range.start * 2) | 1;
    bool differs = idmap_get(&provenance->last_contents, step->object->id) != (void *)digest;
    require_memory(idmap_put(&provenance->last_contents, step->object->id, (void *)digest));
    return differs;
}

/* Bytes that changed while only one argument had them show that it is an output. */
static void learn_from_readback(struct provenance *provenance, const struct step *step)
{
    if (!note_contents(provenance, step))
        return;
    struct range rest = step->range;
    for (struct result result; provenance_next_result(provenance, step, &rest, &result);)
        if (!result.rival.kernel)
            learn_output(provenance, result.claim.kernel, result.claim.argument);
}

static bool holds_only_zeros(const struct step *step)
{
    struct blob blob = {step->tail, step->event.size};
    for (struct block block; blob_next(&blob, &block);)
        if (block.form != BLOCK_ZEROS)
            return false;
    return true;
}

static void apply_write(struct provenance *provenance, const struct step *step)
{
    if (provenance->is_learning)
        note_contents(provenance, step);
    bool stays_blank =
        (cause_of(&step->event) == DATA_FIRST_USE || is_recorders_own(&step->event)) &&
        holds_only_zeros(step);
    if (!reaches_device(step))
        return;
    memory_map_set(&provenance->bytes, memory_of(step), step->range,
                   stays_blank ? NULL : &no_claims);
}

static void shift_history(void *value, uint64_t distance)
{
    struct history *history = value;
    for (size_t i = 0; i < MAX_CLAIMS && history->claims[i].kernel; i++)
        history->claims[i].origin += distance;
}

/* What a failed frame left behind is not a result that a replay has to match. */
static void apply_frame(struct provenance *provenance, const struct step *step)
{
    const struct frame *frame = step->frame;
    if (frame->is_refused)
        frame_set_add(&provenance->refused_frames, frame->number);
    if (!provenance->is_learning && frame_set_has(&provenance->refused_frames, frame->number))
        return;
    bool has_failed = frame->is_refused || (frame->state && frame->state != STATE_COMPLETED);
    for (size_t i = 0; i < frame->binding_count; i++) {
        if (step->event.kind == EVENT_START)
            claim_binding(provenance, frame->number, &frame->bindings[i]);
        else if (has_failed)
            drop_claims(provenance, frame->bindings[i].memory, frame->bindings[i].range);
    }
}

void provenance_apply(struct provenance *provenance, const struct step *step)
{
    if (step->frame) {
        apply_frame(provenance, step);
    } else if (step->event.kind == EVENT_WRITE) {
        apply_write(provenance, step);
    } else if (shows_results(step) || reaches_device(step)) {
        if (provenance->is_learning && shows_results(step) && !is_recorders_own(&step->event))
            learn_from_readback(provenance, step);
        drop_claims(provenance, memory_of(step), step->range);
    } else if (step->event.kind == EVENT_COPY) {
        memory_map_copy(&provenance->bytes, memory_of(step), step->range,
                        memory_map_of(&provenance->bytes, step->other->memory->id),
                        step->other->range.start + step->event.value, shift_history);
    } else if (step->event.kind == EVENT_DESTROY) {
        memory_map_forget(&provenance->bytes, step->object->id);
        idmap_remove(&provenance->last_contents, step->object->id);
    }
}

void provenance_open(struct provenance *provenance, struct recording *recording,
                     const struct accel_process *process)
{
    *provenance =
        (struct provenance){.bytes.value_size = sizeof(struct history), .is_learning = true};
    struct walk walk;
    walk_open(&walk, recording, process);
    for (struct step step; walk_next(&walk, &step);)
        provenance_apply(provenance, &step);
    walk_close(&walk);
    memory_map_free(&provenance->bytes);
    idmap_free(&provenance->last_contents);
    provenance->is_learning = false;
}

void provenance_close(struct provenance *provenance)
{
    memory_map_free(&provenance->bytes);
    idmap_free(&provenance->outputs);
    frame_set_free(&provenance->refused_frames);
}
