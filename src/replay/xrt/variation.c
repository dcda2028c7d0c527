#include "replay/xrt/variation.h"

#include "base/app/alloc.h"
#include "replay/xrt/actions.h"

#include <stdlib.h>

enum {
    PIECE_SIZE = 16 << 20,
};

static bool was_last_writer(struct variation *variation, uint64_t frame,
                            const struct binding *binding)
{
    struct range rest = binding->range;
    for (struct span piece;
         spans_next(memory_map_of(&variation->writers, binding->memory), &rest, &piece);)
        if (!piece.value || *(const uint64_t *)piece.value != frame)
            return false;
    return true;
}

/* User memory is synced through a buffer that lies over it. */
static const struct object *buffer_of(const struct model *model, const struct step *step,
                                      const struct binding *binding)
{
    const struct object *memory = model_object(model, binding->memory);
    if (!memory || memory->kind == EVENT_BUFFER || binding->run >= count_runs(step->object))
        return memory;
    const struct object *run = model_run(model, step->object, binding->run);
    const struct object *bound = run && binding->argument < run->argument_count
                                     ? model_object(model, run->arguments[binding->argument].buffer)
                                     : NULL;
    return bound && bound->memory == memory && bound->range.start <= binding->range.start &&
                   bound->range.end >= binding->range.end
               ? bound
               : memory;
}

static bool digest_output(struct player *player, const struct object *buffer, struct range range,
                          uint64_t *digest, struct error *error)
{
    *digest = 0;
    for (uint64_t at = range.start; at < range.end; at += PIECE_SIZE) {
        uint64_t size = min_u64(PIECE_SIZE, range.end - at);
        const uint8_t *bytes =
            fetch_from_device(player, buffer, at - buffer->range.start, size, error);
        if (!bytes)
            return false;
        *digest = *digest * 31 + checksum_of(bytes, size);
    }
    return true;
}

static void report(struct player *player, uint64_t frame, const struct binding *binding)
{
    struct difference *first = &player->shared->first_variation;
    player->shared->counts.varying_frames += !frame_set_has(&player->variation->varying, frame);
    frame_set_add(&player->variation->varying, frame);
    if (!first->kind || frame < first->place.frame)
        *first = (struct difference){
            DIFFERENCE_OF_BYTES,
            place_of(frame, binding->run, binding->kernel, binding->argument, 0),
            .iteration = player->verifier.iteration};
}

static bool look_at_outputs(struct player *player, const struct step *step, struct error *error)
{
    struct variation *variation = player->variation;
    const struct frame *frame = step->frame;
    size_t count_before = variation->count;
    for (size_t i = 0; i < frame->binding_count; i++) {
        const struct binding *binding = &frame->bindings[i];
        const struct object *buffer = buffer_of(&player->walk.model, step, binding);
        uint64_t digest;
        if (!buffer || !provenance_may_write(&player->verifier.provenance, frame, i) ||
            !was_last_writer(variation, frame->number, binding))
            continue;
        if (!digest_output(player, buffer, binding->range, &digest, error))
            return false;
        if (player->verifier.iteration == 0)
            *APPEND(variation->digests, variation->count) = digest;
        else if (variation->position < variation->count &&
                 variation->digests[variation->position++] != digest)
            report(player, frame->number, binding);
    }
    player->shared->counts.watched_frames += variation->count > count_before;
    return true;
}

bool variation_follow(struct player *player, const struct step *step, struct error *error)
{
    const struct frame *frame = step->frame;
    if (player->shared->directions.iterations == 1)
        return true;
    if (step->event.kind == EVENT_DESTROY)
        memory_map_forget(&player->variation->writers, step->event.object);
    for (size_t i = 0; step->event.kind == EVENT_START && i < frame->binding_count; i++)
        if (provenance_may_write(&player->verifier.provenance, frame, i))
            memory_map_set(&player->variation->writers, frame->bindings[i].memory,
                           frame->bindings[i].range, &frame->number);
    return step->event.kind != EVENT_WAIT || !frame || frame->state != STATE_COMPLETED ||
           look_at_outputs(player, step, error);
}

struct variation *variation_new(void)
{
    struct variation *variation = xcalloc(1, sizeof *variation);
    variation->writers.value_size = sizeof(uint64_t);
    return variation;
}

void variation_rewind(struct variation *variation)
{
    memory_map_free(&variation->writers);
    variation->position = 0;
}

void variation_free(struct variation *variation)
{
    memory_map_free(&variation->writers);
    free(variation->digests);
    frame_set_free(&variation->varying);
    free(variation);
}
