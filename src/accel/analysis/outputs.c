#include "accel/analysis/outputs.h"

#include "accel/analysis/provenance.h"
#include "base/app/alloc.h"

#include <stdlib.h>

struct output_reader {
    struct recording *recording;
    struct blob_reader *blobs;
    struct idmap groups;
    struct frame_digest *digests;
    uint64_t frame_count, started;
    /* Without digests, the pieces of one frame are listed. */
    uint64_t frame;
    struct output_pieces pieces;
    struct placements placements;
};

static uint64_t mix(uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
    return checksum_of((uint64_t[]){a, b, c, d}, 4 * sizeof a);
}

static int by_frame(const void *frame, const void *digest)
{
    uint64_t a = *(const uint64_t *)frame, b = ((const struct frame_digest *)digest)->frame;
    return (a > b) - (a < b);
}

static struct frame_digest *digest_for(const struct output_reader *work, uint64_t frame)
{
    return work->digests
               ? bsearch(&frame, work->digests, work->started, sizeof *work->digests, by_frame)
               : NULL;
}

static uint64_t content_of(struct output_reader *work, const struct block *block, uint64_t skip,
                           uint64_t size)
{
    if (size == block->size)
        return checksum_of(block, sizeof *block);
    struct error error;
    const uint8_t *bytes = block_read(work->blobs, block, &error);
    if (!bytes)
        messages_add(&work->recording->damage, "%s", error.text);
    return bytes ? checksum_of(bytes + skip, size) : 0;
}

/* Digests are added up, since threads may read their results back in any order. */
static void take_piece(struct output_reader *work, const struct claim *claim,
                       const struct block *block, uint64_t block_start, struct range part)
{
    uint64_t byte = part.start - claim->origin, skip = part.start - block_start;
    struct frame_digest *digest = digest_for(work, claim->frame);
    if (digest) {
        uint64_t where = mix(claim->run, claim->argument, byte, range_size(part));
        digest->shape += where;
        digest->content += mix(where, content_of(work, block, skip, range_size(part)), 0, 0);
    } else if (!work->digests && claim->frame == work->frame) {
        *APPEND(work->pieces.items, work->pieces.count) = (struct output_piece){
            place_of(claim->frame, claim->run, claim->kernel, claim->argument, byte), *block, skip,
            range_size(part), work->pieces.count};
    }
}

static void take_results(struct output_reader *work, struct provenance *provenance,
                         const struct step *step)
{
    struct blob blob = {step->tail, step->event.size};
    uint64_t start = step->range.start;
    for (struct block block; blob_next(&blob, &block); start += block.size) {
        struct range rest = range_at(start, block.size);
        for (struct result result; provenance_next_result(provenance, step, &rest, &result);)
            take_piece(work, &result.claim, &block, start, result.range);
    }
}

/* A hash of a block that is only partly a result says nothing sure about the frame. */
static void take_hash(struct output_reader *work, struct provenance *provenance,
                      const struct step *step)
{
    struct range rest = step->range;
    struct cursor hash = step->tail;
    struct result result;
    if (!provenance_next_result(provenance, step, &rest, &result) ||
        range_size(result.range) != range_size(step->range) ||
        !provenance_gives_results(provenance, &result.claim))
        return;
    const struct claim *claim = &result.claim;
    struct frame_digest *digest = digest_for(work, claim->frame);
    uint64_t where = mix(claim->run, claim->argument, result.range.start - claim->origin,
                         range_size(result.range));
    if (digest) {
        digest->hashed_shape += where;
        digest->hashed_content += mix(where, cursor_uint(&hash, sizeof(uint64_t)), 0, 0);
    }
}

/* Which slot a group names depends on what else the driver has open; whether it names one does not.
 */
static uint64_t key_of_allocation(const struct allocation *allocation)
{
    return mix(allocation->form, allocation->flags, allocation->group & BANK_MASK,
               allocation->group > BANK_MASK);
}

static void take_start(struct output_reader *work, const struct model *model,
                       const struct step *start)
{
    struct frame_digest digest = {.frame = start->frame->number};
    for (uint32_t i = 0; i < start->frame->run_count; i++) {
        const struct object *run = model_run(model, start->object, i);
        for (uint32_t k = 0; run && k < run->argument_count; k++) {
            const struct argument *argument = &run->arguments[k];
            const struct object *buffer = model_object(model, argument->buffer);
            if (argument->is_set && !argument->buffer)
                digest.scalars = mix(digest.scalars, i, k,
                                     checksum_of(argument->scalar.data, argument->scalar.size));
            if (!buffer)
                continue;
            uint64_t key = key_of_allocation(&buffer->allocation);
            digest.placements = mix(digest.placements, i, k, key);
            if (!work->digests && digest.frame == work->frame)
                *APPEND(work->placements.items, work->placements.count) = (struct placement){
                    place_of(digest.frame, i, run->kernel, k, 0), buffer->allocation, key};
        }
    }
    if (work->digests && work->started < work->frame_count)
        work->digests[work->started++] = digest;
}

static void note_ending(const struct frame *frame, void *context)
{
    struct output_reader *work = context;
    struct frame_digest *digest = digest_for(work, frame->number);
    if (!digest)
        return;
    digest->group = idmap_get(&work->groups, frame_key(frame));
    digest->state = (uint8_t)frame->state;
    digest->is_refused = frame->is_refused;
}

static void read_process(struct output_reader *work, const struct accel_process *process)
{
    struct provenance provenance;
    struct walk walk;
    provenance_open(&provenance, work->recording, process);
    walk_open(&walk, work->recording, process);
    walk.model.on_frame_over = note_ending;
    walk.model.context = work;
    for (struct step step; walk_next(&walk, &step); provenance_apply(&provenance, &step)) {
        if (shows_results(&step))
            take_results(work, &provenance, &step);
        else if (is_digest(&step.event))
            take_hash(work, &provenance, &step);
        else if (step.event.kind == EVENT_START)
            take_start(work, &walk.model, &step);
    }
    walk_close(&walk);
    provenance_close(&provenance);
}

struct frame_digest *digest_frames(struct recording *recording, const struct accel_survey *survey,
                                   struct blob_reader *blobs)
{
    struct output_reader work = {recording, blobs,
                                 .digests = xcalloc(survey->frames, sizeof *work.digests),
                                 .frame_count = survey->frames};
    for (size_t i = 0; i < survey->group_count; i++)
        require_memory(idmap_put(&work.groups, survey->groups[i]->key, survey->groups[i]));
    for (size_t i = 0; i < survey->process_count; i++)
        read_process(&work, &survey->processes[i]);
    idmap_free(&work.groups);
    return work.digests;
}

static int by_place(const void *left, const void *right)
{
    const struct output_piece *a = left, *b = right;
    const uint64_t keys[2][4] = {{a->place.run, a->place.argument, a->place.byte, a->order},
                                 {b->place.run, b->place.argument, b->place.byte, b->order}};
    for (size_t i = 0; i < COUNT_OF(*keys); i++)
        if (keys[0][i] != keys[1][i])
            return keys[0][i] < keys[1][i] ? -1 : 1;
    return 0;
}

static struct output_reader read_frame(struct recording *recording,
                                       const struct accel_survey *survey, uint64_t frame)
{
    struct output_reader work = {recording, .frame = frame};
    if (process_of_frame(survey, frame))
        read_process(&work, process_of_frame(survey, frame));
    return work;
}

struct placements list_placements(struct recording *recording, const struct accel_survey *survey,
                                  uint64_t frame)
{
    struct output_reader work = read_frame(recording, survey, frame);
    free(work.pieces.items);
    return work.placements;
}

struct output_pieces list_outputs(struct recording *recording, const struct accel_survey *survey,
                                  uint64_t frame)
{
    struct output_reader work = read_frame(recording, survey, frame);
    free(work.placements.items);
    if (work.pieces.count)
        qsort(work.pieces.items, work.pieces.count, sizeof *work.pieces.items, by_place);
    return work.pieces;
}
