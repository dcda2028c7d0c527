#include "accel/analysis/provenance.h"

#include "base/app/alloc.h"
#include "store/read/blob_reader.h"

enum {
    MAX_CLAIMS = 4,
};

/* Bytes with no history are blank: zeros that the host never uploaded and no run has had. */
struct history {
    struct claim claims[MAX_CLAIMS]; /* the latest for each kernel and argument */
    struct claim settled;            /* the likeliest of those that came before the last digest */
    uint64_t overtaken;              /* 1 + the first frame that a later one joined in flight */
    uint64_t is_address;             /* which is another in a replay, and so is nobody's result */
};

static const struct history no_claims;

bool provenance_is_output(const struct provenance *provenance, const struct accel_kernel *kernel,
                          uint32_t argument)
{
    return role_of(&provenance->roles, kernel, argument) >= USE_LIKELY_OUTPUT;
}

bool provenance_gives_results(const struct provenance *provenance, const struct claim *claim)
{
    return role_gives_results(&provenance->roles, claim->kernel, claim->argument);
}

bool provenance_may_have_made(const struct provenance *provenance, const struct claim *claim)
{
    return provenance_gives_results(provenance, claim) &&
           role_of(&provenance->roles, claim->kernel, claim->argument) != USE_ONLY_READ;
}

bool provenance_may_write(const struct provenance *provenance, const struct frame *frame,
                          size_t position)
{
    const struct binding *own = &frame->bindings[position], *other = own;
    if (provenance_is_output(provenance, own->kernel, own->argument) ||
        role_has_changed(&provenance->roles, own->kernel, own->argument))
        return true;
    while (other > frame->bindings && other[-1].run == own->run)
        other--;
    for (; other < frame->bindings + frame->binding_count && other->run == own->run; other++)
        if (provenance_is_output(provenance, other->kernel, other->argument))
            return false;
    return true;
}

static void learn(struct provenance *provenance, const struct claim *claim, enum evidence evidence)
{
    if (provenance->is_learning)
        roles_learn(&provenance->roles, claim->kernel, claim->argument, evidence);
}

static enum role_rank rank_of(const struct provenance *provenance, const struct claim *claim)
{
    return role_of(&provenance->roles, claim->kernel, claim->argument);
}

static bool is_earlier(const struct claim *a, const struct claim *b)
{
    return a->frame != b->frame ? a->frame < b->frame : a->run < b->run;
}

/* The last output wrote last. Among the others, what was produced came before what consumed it. */
static bool is_likelier(const struct provenance *provenance, const struct claim *a,
                        const struct claim *b)
{
    enum role_rank rank = rank_of(provenance, a), other = rank_of(provenance, b);
    if (rank != other)
        return rank > other;
    return rank >= USE_LIKELY_OUTPUT ? is_earlier(b, a) : is_earlier(a, b);
}

static void add_claim(const struct provenance *provenance, struct history *history,
                      const struct claim *claim)
{
    struct claim *least_likely = history->claims;
    for (struct claim *slot = history->claims; slot < history->claims + MAX_CLAIMS; slot++) {
        if (!slot->kernel ||
            (slot->kernel->index == claim->kernel->index && slot->argument == claim->argument)) {
            *slot = *claim;
            return;
        }
        if (is_likelier(provenance, least_likely, slot))
            least_likely = slot;
    }
    *least_likely = *claim;
}

void provenance_verify(struct provenance *provenance, uint64_t frame)
{
    if (!frame_set_has(&provenance->overwritten, frame))
        frame_set_add(&provenance->verified, frame);
}

static void add_overwritten(struct provenance *provenance, uint64_t frame)
{
    frame_set_add(&provenance->overwritten, frame);
    frame_set_remove(&provenance->verified, frame);
}

static void note_overwritten(struct provenance *provenance, const struct history *history,
                             const struct claim *claim)
{
    /* A look that finds an input unchanged leaves no event, so there a likely output is too little.
     */
    enum role_rank output = provenance->has_looks ? USE_OUTPUT : USE_LIKELY_OUTPUT;
    if (rank_of(provenance, claim) < output)
        return;
    for (const struct claim *older = history->claims;
         older < history->claims + MAX_CLAIMS && older->kernel; older++)
        if (older->frame != claim->frame && rank_of(provenance, older) >= output)
            add_overwritten(provenance, older->frame);
}

/* Arguments that always share a buffer never show which of them is the output. So here any that may
 * be one counts, and the next digest tells whether the bytes changed. */
static uint64_t first_overtaken(const struct provenance *provenance, const struct history *history,
                                const struct claim *claim)
{
    uint64_t first = 0;
    for (const struct claim *older = history->claims;
         older < history->claims + MAX_CLAIMS && older->kernel; older++) {
        if (frame_set_has(&provenance->finished, older->frame))
            continue;
        first = first ?: history->overtaken;
        if (!first && older->frame != claim->frame && provenance_may_have_made(provenance, older) &&
            provenance_may_have_made(provenance, claim))
            first = 1 + older->frame;
    }
    return first;
}

static void claim_binding(struct provenance *provenance, uint64_t frame,
                          const struct binding *binding)
{
    const struct spans *spans = memory_map_of(&provenance->bytes, binding->memory);
    struct claim claim = {binding->kernel, frame, binding->range.start, binding->run,
                          binding->argument};
    struct range rest = binding->range;
    roles_settle_change(&provenance->roles, binding->memory, false);
    for (struct span piece; spans_next(spans, &rest, &piece);) {
        /* Nobody hands a kernel a blank buffer to read. */
        if (!piece.value && range_size(piece.range) == range_size(binding->range))
            learn(provenance, &claim, SEEMS_WRITTEN);
        struct history history = piece.value ? *(const struct history *)piece.value : no_claims;
        if (history.is_address)
            continue;
        if (!provenance->is_learning) {
            note_overwritten(provenance, &history, &claim);
            history.overtaken = first_overtaken(provenance, &history, &claim);
        }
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

static void consider(const struct provenance *provenance, const struct claim *claim,
                     struct result *result)
{
    bool wins = !result->claim.kernel || is_likelier(provenance, claim, &result->claim);
    if (wins || !result->rival.kernel || is_likelier(provenance, claim, &result->rival))
        result->rival = wins ? result->claim : *claim;
    if (wins)
        result->claim = *claim;
}

/* False if nobody has a claim. */
static bool judge(const struct provenance *provenance, const struct history *history,
                  bool counts_settled, struct result *result)
{
    result->claim = result->rival = (struct claim){0};
    if (counts_settled && history->settled.kernel)
        result->claim = history->settled;
    for (size_t i = 0; i < MAX_CLAIMS && history->claims[i].kernel; i++)
        consider(provenance, &history->claims[i], result);
    /* Frames that were in flight together are seen together, and either may have written. */
    bool overlapped = !counts_settled && result->rival.frame != result->claim.frame;
    if (result->rival.kernel && !provenance->is_learning &&
        ((rank_of(provenance, &result->claim) >= USE_LIKELY_OUTPUT && !overlapped) ||
         rank_of(provenance, &result->rival) == USE_ONLY_READ))
        result->rival = (struct claim){0};
    result->was_digested = memcmp(&result->claim, &history->settled, sizeof result->claim) == 0;
    return result->claim.kernel;
}

/* A digest is about the runs since the one before it. */
bool provenance_next_result(struct provenance *provenance, const struct step *step,
                            struct range *rest, struct result *result)
{
    const struct spans *spans = memory_map_of(&provenance->bytes, memory_of(step));
    for (struct span piece; spans_next(spans, rest, &piece);) {
        result->range = piece.range;
        if (piece.value && judge(provenance, piece.value, !is_digest(&step->event), result))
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
            learn(provenance, &result.claim, SEEMS_WRITTEN);
}

/* The same for what the probe saw, just after the frame. A digest does not say where it changed. */
static void learn_from_look(struct provenance *provenance, const struct step *step)
{
    const struct spans *spans = memory_map_of(&provenance->bytes, memory_of(step));
    bool is_unchanged = step->event.mode & DATA_IS_UNCHANGED, is_alone = true;
    struct claim likeliest = {0};
    struct range rest = step->range;
    for (struct span piece; spans_next(spans, &rest, &piece);) {
        const struct history *history = piece.value ?: &no_claims;
        for (const struct claim *claim = history->claims;
             claim < history->claims + MAX_CLAIMS && claim->kernel; claim++) {
            learn(provenance, claim, is_unchanged ? SEEN_UNCHANGED : SEEN_CHANGED);
            is_alone &= !likeliest.kernel || (likeliest.kernel->index == claim->kernel->index &&
                                              likeliest.argument == claim->argument);
            if (!likeliest.kernel || is_likelier(provenance, claim, &likeliest))
                likeliest = *claim;
        }
    }
    if (is_unchanged || !likeliest.kernel)
        return;
    if (is_alone)
        learn(provenance, &likeliest, SEEN_WRITTEN);
    roles_count_change(&provenance->roles, likeliest.kernel, likeliest.argument, memory_of(step));
}

/* A readback may follow, which is still that frame's result, and shows more than the digest. */
static void apply_digest(struct provenance *provenance, const struct step *step)
{
    if (provenance->is_learning)
        learn_from_look(provenance, step);
    const struct spans *spans = memory_map_of(&provenance->bytes, memory_of(step));
    struct range rest = step->range;
    for (struct span piece; spans_next(spans, &rest, &piece);) {
        const struct history *history = piece.value;
        struct result result;
        if (history && history->overtaken && !(step->event.mode & DATA_IS_UNCHANGED))
            add_overwritten(provenance, history->overtaken - 1);
        if (history && history->claims[0].kernel &&
            judge(provenance, history, step->event.mode & DATA_IS_UNCHANGED, &result))
            memory_map_set(&provenance->bytes, memory_of(step), piece.range,
                           &(struct history){.settled = result.claim});
    }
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
    if (!reaches_device(step) || is_flushed_result(&step->event))
        return;
    memory_map_set(&provenance->bytes, memory_of(step), step->range,
                   stays_blank ? NULL : &no_claims);
}

static void apply_readback(struct provenance *provenance, const struct step *step)
{
    if (provenance->is_learning && cause_of(&step->event) == DATA_SCAN) {
        learn_from_look(provenance, step);
    } else if (provenance->is_learning && !is_recorders_own(&step->event)) {
        learn_from_readback(provenance, step);
        roles_settle_change(&provenance->roles, memory_of(step), false);
    }
    const struct spans *spans = memory_map_of(&provenance->bytes, memory_of(step));
    struct range rest = step->range;
    for (struct span piece; spans_next(spans, &rest, &piece);)
        if (!piece.value || !((const struct history *)piece.value)->is_address)
            drop_claims(provenance, memory_of(step), piece.range);
}

static void shift_history(void *value, uint64_t distance)
{
    struct history *history = value;
    for (size_t i = 0; i < MAX_CLAIMS && history->claims[i].kernel; i++)
        history->claims[i].origin += distance;
    history->settled.origin += history->settled.kernel ? distance : 0;
}

/* What a failed frame left behind is not a result that a replay has to match. */
static void apply_frame(struct provenance *provenance, const struct step *step)
{
    const struct frame *frame = step->frame;
    if (frame->is_refused)
        frame_set_add(&provenance->refused_frames, frame->number);
    if (!provenance->is_learning && frame_set_has(&provenance->refused_frames, frame->number))
        return;
    if (!provenance->is_learning && step->event.kind != EVENT_START && frame->state)
        frame_set_add(&provenance->finished, frame->number);
    bool has_failed = frame->is_refused || (frame->state && frame->state != STATE_COMPLETED);
    for (size_t i = 0; i < frame->binding_count; i++) {
        if (step->event.kind == EVENT_START)
            claim_binding(provenance, frame->number, &frame->bindings[i]);
        else if (has_failed)
            drop_claims(provenance, frame->bindings[i].memory, frame->bindings[i].range);
    }
}

/* As a ring turns, the probe forgets what memories held, and misses what the host writes next. */
static void drop_shared_claims(struct provenance *provenance)
{
    size_t position = 0;
    for (void *memory; (memory = idmap_next(&provenance->shared, &position));)
        drop_claims(provenance, (uintptr_t)memory, (struct range){0, UINT64_MAX});
}

void provenance_apply(struct provenance *provenance, const struct step *step)
{
    if (step->frame) {
        apply_frame(provenance, step);
    } else if (step->event.kind == EVENT_WRITE) {
        apply_write(provenance, step);
    } else if (is_digest(&step->event)) {
        apply_digest(provenance, step);
    } else if (shows_results(step)) {
        apply_readback(provenance, step);
    } else if (reaches_device(step) && is_direct(step->object)) {
        roles_settle_change(&provenance->roles, memory_of(step), true); /* it only flushes */
    } else if (reaches_device(step)) {
        drop_claims(provenance, memory_of(step), step->range);
    } else if (is_pointer(&step->event)) {
        memory_map_set(&provenance->bytes, step->other->memory->id, pointer_place(step),
                       &(struct history){.is_address = true});
    } else if (step->event.kind == EVENT_COPY) {
        memory_map_copy(&provenance->bytes, memory_of(step), step->range,
                        memory_map_of(&provenance->bytes, step->other->memory->id),
                        step->other->range.start + step->event.value, shift_history);
    } else if (step->event.kind == EVENT_BUFFER) {
        if (provenance->has_looks && step->object->memory->is_shared)
            require_memory(idmap_put(&provenance->shared, memory_of(step),
                                     (void *)(uintptr_t)memory_of(step)));
    } else if (step->event.kind == EVENT_SKIP && step->event.size) {
        drop_shared_claims(provenance);
    } else if (step->event.kind == EVENT_DESTROY) {
        idmap_remove(&provenance->shared, step->object->id);
        memory_map_forget(&provenance->bytes, step->object->id);
        idmap_remove(&provenance->last_contents, step->object->id);
        roles_settle_change(&provenance->roles, step->object->id, false);
    }
}

void provenance_open(struct provenance *provenance, struct recording *recording,
                     const struct accel_process *process)
{
    *provenance =
        (struct provenance){.bytes.value_size = sizeof(struct history),
                            .has_looks = looks_at_buffers(buffers_mode_of(process->stream)),
                            .is_learning = true};
    struct walk walk;
    walk_open(&walk, recording, process);
    for (struct step step; walk_next(&walk, &step);)
        provenance_apply(provenance, &step);
    walk_close(&walk);
    memory_map_free(&provenance->bytes);
    idmap_free(&provenance->last_contents);
    idmap_free(&provenance->shared);
    roles_conclude(&provenance->roles);
    provenance->is_learning = false;
}

void provenance_close(struct provenance *provenance)
{
    memory_map_free(&provenance->bytes);
    idmap_free(&provenance->shared);
    roles_free(&provenance->roles);
    frame_set_free(&provenance->refused_frames);
    frame_set_free(&provenance->finished);
    frame_set_free(&provenance->overwritten);
    frame_set_free(&provenance->verified);
}
