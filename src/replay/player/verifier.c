#include "replay/player/verifier.h"

#include "base/alloc.h"

#include <math.h>

/* The bytes of one result that differ. It has no padding. */
struct mismatch {
    struct claim claim, rival;
    uint64_t first, count; /* the first is a position in the memory */
    uint32_t recorded, replayed;
    const struct number_type *type; /* NULL unless that byte is in a whole element; then: */
    uint8_t recorded_element[8], replayed_element[8];
};

static const struct range everywhere = {0, UINT64_MAX};

void verifier_open(struct verifier *verifier, struct board *board, struct recording *recording,
                   const struct accel_process *process)
{
    *verifier = (struct verifier){.board = board, .suspicions.value_size = sizeof(struct mismatch)};
    provenance_open(&verifier->provenance, recording, process);
}

static void count_once(struct frame_set *set, uint64_t frame, uint64_t *count)
{
    *count += !frame_set_has(set, frame);
    frame_set_add(set, frame);
}

/* A frame that ended in another way explains its own bytes, so that comes first. */
static bool is_earlier(const struct difference *a, const struct difference *b)
{
    const uint64_t left[] = {a->place.frame, a->kind == DIFFERENCE_OF_BYTES, a->place.run,
                             a->place.argument, a->place.byte};
    const uint64_t right[] = {b->place.frame, b->kind == DIFFERENCE_OF_BYTES, b->place.run,
                              b->place.argument, b->place.byte};
    size_t i = 0;
    while (i + 1 < COUNT_OF(left) && left[i] == right[i])
        i++;
    return left[i] < right[i];
}

void verifier_report(struct verifier *verifier, const struct difference *difference)
{
    struct board *board = verifier->board;
    count_once(&verifier->differing, difference->place.frame, &board->counts.differing_frames);
    if (board->first_difference.kind && !is_earlier(difference, &board->first_difference))
        return;
    board->first_difference = *difference;
    board->first_difference.iteration = verifier->iteration;
}

static struct place place_in(const struct claim *claim, uint64_t position)
{
    return place_of(claim->frame, claim->run, claim->kernel, claim->argument,
                    position - claim->origin);
}

static void confirm(struct verifier *verifier, const struct mismatch *mismatch)
{
    struct difference difference = {DIFFERENCE_OF_BYTES,
                                    place_in(&mismatch->claim, mismatch->first),
                                    .has_rival = mismatch->rival.kernel,
                                    .recorded = mismatch->recorded, .replayed = mismatch->replayed};
    if (difference.has_rival)
        difference.rival = place_in(&mismatch->rival, mismatch->first);
    if (mismatch->type) {
        snprintf(difference.type, sizeof difference.type, "%s", mismatch->type->name);
        difference.element = difference.place.byte / mismatch->type->size;
        difference.recorded_value = number_at(mismatch->type, mismatch->recorded_element);
        difference.replayed_value = number_at(mismatch->type, mismatch->replayed_element);
    }
    verifier->board->counts.differing_bytes += mismatch->count;
    verifier_report(verifier, &difference);
}

/* A NaN is like any other NaN, and an infinity only like itself. */
static bool tolerates(struct verifier *verifier, const struct number_type *type,
                      const uint8_t *expected, const uint8_t *actual)
{
    const struct tolerance *tolerance = &verifier->board->directions.tolerance;
    if (!tolerance->is_given)
        return false;
    long double recorded = number_at(type, expected), replayed = number_at(type, actual);
    long double distance = isnan(recorded) && isnan(replayed) ? 0 : fabsl(recorded - replayed);
    if (!isfinite(distance) ||
        (distance > tolerance->count && 100 * distance > tolerance->percent * fabsl(recorded)))
        return false;
    struct replay_counts *counts = &verifier->board->counts;
    counts->tolerated_elements++;
    counts->largest_tolerated =
        (double)distance > counts->largest_tolerated ? (double)distance : counts->largest_tolerated;
    return true;
}

/* Without a type, an element is a byte. */
static void add_element(struct mismatch *mismatch, const struct number_type *type,
                        const uint8_t *expected, const uint8_t *actual, uint64_t position)
{
    size_t size = type ? type->size : 1;
    for (size_t i = 0; i < size; i++) {
        if (expected[i] == actual[i] || mismatch->count++ > 0)
            continue;
        mismatch->first = position + i;
        mismatch->recorded = expected[i];
        mismatch->replayed = actual[i];
        mismatch->type = type;
        memcpy(mismatch->recorded_element, expected, size);
        memcpy(mismatch->replayed_element, actual, size);
    }
}

/* Both arrays start at `origin` in the memory. */
static void compare_result(struct verifier *verifier, const struct step *step,
                           const struct result *result, const uint8_t *expected,
                           const uint8_t *actual, uint64_t origin)
{
    struct mismatch mismatch = {result->claim, result->rival, .count = 0};
    const struct number_type *type = typing_find(&verifier->board->directions.typing,
                                                 result->claim.kernel, result->claim.argument);
    for (uint64_t at = result->range.start; at < result->range.end; at++) {
        if (expected[at - origin] == actual[at - origin])
            continue;
        uint64_t into = type ? (at - result->claim.origin) % type->size : 0;
        bool is_whole =
            type && at - result->range.start >= into && at - into + type->size <= result->range.end;
        at -= is_whole ? into : 0;
        if (!is_whole ||
            !tolerates(verifier, type, expected + (at - origin), actual + (at - origin)))
            add_element(&mismatch, is_whole ? type : NULL, expected + (at - origin),
                        actual + (at - origin), at);
        at += is_whole ? type->size - 1 : 0;
    }
    if (mismatch.count > 0 && cause_of(&step->event) != DATA_SCAN) {
        confirm(verifier, &mismatch);
    } else if (mismatch.count > 0) {
        memory_map_set(&verifier->suspicions, memory_of(step), range_at(mismatch.first, 1),
                       &mismatch);
        require_memory(idmap_put(&verifier->suspect_memories, memory_of(step),
                                 (void *)(uintptr_t)memory_of(step)));
    }
}

/* Equal hashes spare reading the recorded bytes. */
static bool compare_block(struct verifier *verifier, const struct step *step,
                          const struct block *block, struct range range, const uint8_t *actual,
                          struct blob_reader *blobs, struct error *error)
{
    struct replay_counts *counts = &verifier->board->counts;
    const uint8_t *expected = NULL;
    struct range rest = range;
    for (struct result result;
         provenance_next_result(&verifier->provenance, step, &rest, &result);) {
        if (!expected && block->form == BLOCK_HASHED &&
            hash_equals(hash_of(actual, block->size), block->hash))
            expected = actual;
        if (!expected && !(expected = block_read(blobs, block, error)))
            return false;
        if (expected != actual)
            compare_result(verifier, step, &result, expected, actual, range.start);
        count_once(&verifier->compared, result.claim.frame, &counts->compared_frames);
        counts->compared_bytes += range_size(result.range);
    }
    return true;
}

bool verifier_compare(struct verifier *verifier, const struct step *step, const uint8_t *actual,
                      struct blob_reader *blobs, struct error *error)
{
    invariant(actual);
    struct blob blob = {step->tail, step->event.size};
    uint64_t done = 0;
    for (struct block block; blob_next(&blob, &block); done += block.size)
        if (!compare_block(verifier, step, &block, range_at(step->range.start + done, block.size),
                           actual + done, blobs, error))
            return false;
    return true;
}

static void resolve_suspicions(struct verifier *verifier, uint64_t memory, struct range range,
                               bool are_differences)
{
    if (!idmap_get(&verifier->suspect_memories, memory))
        return;
    const struct spans *suspicions = memory_map_of(&verifier->suspicions, memory);
    struct range rest = range;
    for (struct span piece; spans_next(suspicions, &rest, &piece);) {
        const struct mismatch *mismatch = piece.value;
        if (mismatch && are_differences)
            confirm(verifier, mismatch);
        else if (mismatch)
            count_once(&verifier->doubtful, mismatch->claim.frame,
                       &verifier->board->counts.doubtful_frames);
    }
    memory_map_set(&verifier->suspicions, memory, range, NULL);
}

void verifier_follow(struct verifier *verifier, const struct step *step)
{
    const struct event *event = &step->event;
    if (event->kind == EVENT_SYNC)
        resolve_suspicions(verifier, memory_of(step), step->range, event->mode != SYNC_TO_DEVICE);
    for (size_t i = 0; event->kind == EVENT_START && i < step->frame->binding_count; i++)
        resolve_suspicions(verifier, step->frame->bindings[i].memory,
                           step->frame->bindings[i].range, true);
    if (event->kind == EVENT_DESTROY) {
        resolve_suspicions(verifier, event->object, everywhere, true);
        memory_map_forget(&verifier->suspicions, event->object);
        idmap_remove(&verifier->suspect_memories, event->object);
    }
    provenance_apply(&verifier->provenance, step);
}

void verifier_finish(struct verifier *verifier)
{
    size_t position = 0;
    for (void *memory; (memory = idmap_next(&verifier->suspect_memories, &position));)
        resolve_suspicions(verifier, (uintptr_t)memory, everywhere, true);
}

void verifier_rewind(struct verifier *verifier)
{
    memory_map_free(&verifier->provenance.bytes);
    verifier->iteration++;
}

void verifier_close(struct verifier *verifier)
{
    provenance_close(&verifier->provenance);
    frame_set_free(&verifier->compared);
    frame_set_free(&verifier->differing);
    frame_set_free(&verifier->doubtful);
    memory_map_free(&verifier->suspicions);
    idmap_free(&verifier->suspect_memories);
}
