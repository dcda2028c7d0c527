#include "replay/verify/verifier.h"

#include "base/app/alloc.h"

#include <math.h>

/* The bytes of one result that differ. */
struct mismatch {
    struct claim claim, rival;
    uint64_t first, count; /* the first is a position in the memory */
    uint32_t recorded, replayed;
    const struct number_type *type; /* NULL unless that byte is in a whole element; then: */
    uint8_t recorded_element[8], replayed_element[8];
};

static const struct range everywhere = {0, UINT64_MAX};

void verifier_open(struct verifier *verifier, struct shared_state *shared,
                   struct recording *recording, const struct accel_process *process)
{
    *verifier = (struct verifier){shared, .compared_earlier = shared->counts.compared_frames,
                                  .awaiting_bytes.value_size = sizeof(uint64_t),
                                  .first_unchecked = UINT64_MAX};
    provenance_open(&verifier->provenance, recording, process);
}

static void count_once(struct frame_set *set, uint64_t frame, uint64_t *count)
{
    *count += !frame_set_has(set, frame);
    frame_set_add(set, frame);
}

/* A frame that ended in another way explains its own bytes, so that comes first. Bytes say more
 * than a digest. */
static bool is_earlier(const struct difference *a, const struct difference *b)
{
    const uint64_t left[] = {a->place.frame,    a->kind != DIFFERENCE_OF_STATE,
                             a->place.run,      a->kind,
                             a->place.argument, a->place.byte};
    const uint64_t right[] = {b->place.frame,    b->kind != DIFFERENCE_OF_STATE,
                              b->place.run,      b->kind,
                              b->place.argument, b->place.byte};
    size_t i = 0;
    while (i + 1 < COUNT_OF(left) && left[i] == right[i])
        i++;
    return left[i] < right[i];
}

void verifier_report(struct verifier *verifier, const struct difference *difference)
{
    struct shared_state *shared = verifier->shared;
    count_once(&verifier->differing, difference->place.frame, &shared->counts.differing_frames);
    if (shared->first_difference.kind && !is_earlier(difference, &shared->first_difference))
        return;
    const struct difference before = shared->first_difference;
    shared->first_difference = *difference;
    if (before.has_rival && !difference->has_rival &&
        before.place.frame == difference->place.frame) {
        shared->first_difference.has_rival = true; /* the digest knew more of that than the bytes */
        shared->first_difference.rival = before.rival;
    }
    shared->first_difference.iteration = verifier->iteration;
    shared->first_difference.has_unchecked_inputs =
        verifier->first_unchecked <= difference->place.frame;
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
    verifier->shared->counts.differing_bytes += mismatch->count;
    verifier_report(verifier, &difference);
}

/* A NaN is like any other NaN, and an infinity only like itself. */
static bool tolerates(struct verifier *verifier, const struct number_type *type,
                      const uint8_t *expected, const uint8_t *actual)
{
    const struct tolerance *tolerance = &verifier->shared->directions.tolerance;
    if (!tolerance->is_given)
        return false;
    long double recorded = number_at(type, expected), replayed = number_at(type, actual);
    long double distance = isnan(recorded) && isnan(replayed) ? 0 : fabsl(recorded - replayed);
    if (!isfinite(distance) ||
        (distance > tolerance->count && 100 * distance > tolerance->percent * fabsl(recorded)))
        return false;
    struct replay_counts *counts = &verifier->shared->counts;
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
static struct mismatch compare_result(struct verifier *verifier, const struct result *result,
                                      const uint8_t *expected, const uint8_t *actual,
                                      uint64_t origin)
{
    struct mismatch mismatch = {result->claim, result->rival, .count = 0};
    const struct number_type *type = typing_find(&verifier->shared->directions.typing,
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
    return mismatch;
}

static void doubt(struct verifier *verifier, const struct claim *claim, uint64_t position)
{
    struct shared_state *shared = verifier->shared;
    if (shared->counts.doubtful_frames == 0 || claim->frame < shared->first_doubt.frame)
        shared->first_doubt = place_in(claim, position);
    count_once(&verifier->doubtful, claim->frame, &shared->counts.doubtful_frames);
}

/* One block of a step's bytes, which is unpacked only if the hashes differ. */
struct comparison {
    const struct step *step;
    struct block block;
    struct range range;
    const uint8_t *expected, *actual;
    uint8_t *shared; /* `actual` again, if the host may have been the writer */
};

/* The frame left these bytes right, so the fault is a later one's, which has been named. */
static bool is_cleared(const struct verifier *verifier, const struct result *result)
{
    const struct shared_state *shared = verifier->shared;
    return result->was_digested && shared->first_difference.kind &&
           !shared->directions.tolerance.is_given &&
           !frame_set_has(&verifier->differing, result->claim.frame);
}

static void judge_result(struct verifier *verifier, const struct comparison *work,
                         const struct result *result)
{
    const struct event *event = &work->step->event;
    struct replay_counts *counts = &verifier->shared->counts;
    struct mismatch mismatch = {0};
    if (work->expected != work->actual)
        mismatch =
            compare_result(verifier, result, work->expected, work->actual, work->range.start);
    bool is_hosts = !provenance_gives_results(&verifier->provenance, &result->claim);
    if (mismatch.count > 0 && work->shared && (is_hosts || (event->mode & DATA_MAY_BE_RESULT))) {
        uint64_t skip = result->range.start - work->range.start;
        doubt(verifier, &result->claim, mismatch.first);
        memcpy(work->shared + skip, work->expected + skip, range_size(result->range));
    } else if (mismatch.count > 0 && is_cleared(verifier, result)) {
        counts->differing_bytes += mismatch.count;
    } else if (mismatch.count > 0) {
        confirm(verifier, &mismatch);
    }
    if (event->kind == EVENT_READBACK)
        provenance_verify(&verifier->provenance, result->claim.frame);
    if (!(event->mode & DATA_MAY_BE_RESULT))
        counts->compared_bytes += range_size(result->range);
}

static bool compare_block(struct verifier *verifier, struct comparison work,
                          struct blob_reader *blobs, struct error *error)
{
    /* Zeros are a program clearing its output. The frame stays unverified. */
    if ((work.step->event.mode & DATA_MAY_BE_RESULT) && work.block.form == BLOCK_ZEROS)
        return true;
    struct range rest = work.range;
    for (struct result result;
         provenance_next_result(&verifier->provenance, work.step, &rest, &result);) {
        if ((work.step->event.mode & DATA_MAY_BE_RESULT) &&
            !provenance_may_have_made(&verifier->provenance, &result.claim))
            continue;
        if (!work.expected && work.block.form == BLOCK_HASHED &&
            hash_equals(hash_of(work.actual, work.block.size), work.block.hash))
            work.expected = work.actual;
        if (!work.expected && !(work.expected = block_read(blobs, &work.block, error)))
            return false;
        judge_result(verifier, &work, &result);
    }
    return true;
}

static bool compare_blocks(struct verifier *verifier, struct comparison work,
                           struct blob_reader *blobs, struct error *error)
{
    const struct step *step = work.step;
    struct blob blob = {step->tail, step->event.size};
    if (verifier->shared->directions.tolerance.is_given && !(step->event.mode & DATA_MAY_BE_RESULT))
        memory_map_set(&verifier->awaiting_bytes, memory_of(step), step->range, NULL);
    for (work.range.end = step->range.start; blob_next(&blob, &work.block);) {
        work.range = range_at(work.range.end, work.block.size);
        if (!compare_block(verifier, work, blobs, error))
            return false;
        work.actual += work.block.size;
        work.shared = work.shared ? work.shared + work.block.size : NULL;
    }
    return true;
}

bool verifier_compare(struct verifier *verifier, const struct step *step, const uint8_t *actual,
                      struct blob_reader *blobs, struct error *error)
{
    invariant(actual);
    return compare_blocks(verifier, (struct comparison){step, .actual = actual}, blobs, error);
}

bool verifier_compare_shared(struct verifier *verifier, const struct step *step, uint8_t *actual,
                             struct blob_reader *blobs, struct error *error)
{
    return compare_blocks(verifier, (struct comparison){step, .actual = actual, actual}, blobs,
                          error);
}

/* The probe takes a change after the frame for the host's. If the replay's frame has made just
 * those bytes, it was more likely the device's own write, arriving late. */
void verifier_check_for_late_write(struct verifier *verifier, const struct step *step,
                                   const uint8_t *actual, struct blob_reader *blobs)
{
    struct difference *first = &verifier->shared->first_difference;
    struct blob blob = {step->tail, step->event.size};
    struct range rest = step->range;
    struct result result;
    struct block block;
    if (first->kind != DIFFERENCE_OF_DIGEST ||
        !provenance_next_result(&verifier->provenance, step, &rest, &result) ||
        result.claim.frame != first->place.frame || !blob_next(&blob, &block))
        return;
    const uint8_t *written = block_read(blobs, &block, &(struct error){0});
    first->came_late |= written && memcmp(written, actual, block.size) == 0;
}

/* These bytes will never be compared. */
static void give_up_on(struct verifier *verifier, const struct spans *awaiting, struct range rest)
{
    for (struct span piece; spans_next(awaiting, &rest, &piece);)
        if (piece.value)
            count_once(&verifier->unmeasured, *(const uint64_t *)piece.value,
                       &verifier->shared->counts.unmeasured_frames);
}

/* Of the runs that had parts of a digest's bytes, the earliest that gives results; and another. */
static struct result find_culprit(struct verifier *verifier, const struct step *step)
{
    struct result culprit = {0};
    bool gives_results = false;
    struct range rest = step->range;
    for (struct result result;
         provenance_next_result(&verifier->provenance, step, &rest, &result);) {
        bool gives = provenance_gives_results(&verifier->provenance, &result.claim);
        struct claim other = culprit.claim;
        if (!other.kernel || gives > gives_results) {
            culprit = result;
            gives_results = gives;
        } else if (gives == gives_results && result.claim.frame != other.frame) {
            culprit.claim = result.claim.frame < other.frame ? result.claim : other;
            culprit.rival = result.claim.frame < other.frame ? other : result.claim;
        }
    }
    return culprit;
}

/* Returns whether the frames have been judged. */
static bool judge_digest(struct verifier *verifier, const struct step *step, bool is_untouched)
{
    const struct directions *directions = &verifier->shared->directions;
    struct result culprit = find_culprit(verifier, step);
    const struct claim *claim = &culprit.claim;
    if (!claim->kernel)
        return false;
    uint64_t start = max_u64(step->range.start, claim->origin);
    if ((step->object->buffer_mode & BUFFER_IS_SHARED) && !(step->event.mode & DATA_IS_UNCHANGED) &&
        !provenance_gives_results(&verifier->provenance, claim)) {
        doubt(verifier, claim, start);
        return false;
    }
    if (is_untouched && !verifier->shared->has_untouched) {
        verifier->shared->untouched = place_in(claim, start);
        verifier->shared->has_untouched = true;
    }
    if (directions->tolerance.is_given &&
        typing_find(&directions->typing, claim->kernel, claim->argument)) {
        memory_map_set(&verifier->awaiting_bytes, memory_of(step), step->range, &claim->frame);
        return false;
    }
    struct difference difference = {DIFFERENCE_OF_DIGEST, place_in(claim, start),
                                    .has_rival = culprit.rival.kernel,
                                    .size = step->range.end - start};
    if (difference.has_rival)
        difference.rival = place_in(&culprit.rival, max_u64(start, culprit.rival.origin));
    verifier_report(verifier, &difference);
    return true;
}

void verifier_compare_digest(struct verifier *verifier, const struct step *step,
                             const uint8_t *actual)
{
    struct replay_counts *counts = &verifier->shared->counts;
    struct cursor tail = step->tail;
    if (verifier->shared->directions.tolerance.is_given && !(step->event.mode & DATA_IS_UNCHANGED))
        give_up_on(verifier, memory_map_of(&verifier->awaiting_bytes, memory_of(step)),
                   step->range);
    uint64_t digest = block_digest(actual, step->event.size), recorded = cursor_uint(&tail, 8);
    bool is_untouched = tail.left > 0 && digest == cursor_uint(&tail, 8);
    if (digest != recorded && !judge_digest(verifier, step, is_untouched))
        return;
    struct range rest = step->range;
    for (struct result result;
         provenance_next_result(&verifier->provenance, step, &rest, &result);) {
        if (!provenance_gives_results(&verifier->provenance, &result.claim))
            continue;
        provenance_verify(&verifier->provenance, result.claim.frame);
        counts->digested_bytes += range_size(result.range);
    }
}

/* Without looks, nothing shows what the host wrote to shared memory with no sync. */
static bool has_unchecked_input(const struct verifier *verifier, const struct step *start,
                                const struct model *model)
{
    for (size_t i = 0; !verifier->provenance.has_looks && i < start->frame->binding_count; i++)
        if (model_object(model, start->frame->bindings[i].memory)->is_shared)
            return true;
    return start->event.mode & START_HAS_UNCHECKED_INPUT;
}

void verifier_follow(struct verifier *verifier, const struct step *step, const struct model *model)
{
    const struct event *event = &step->event;
    if (event->kind == EVENT_START && step->frame->binding_count > 0)
        frame_set_add(&verifier->started, step->frame->number);
    if (event->kind == EVENT_START && step->frame->number < verifier->first_unchecked &&
        has_unchecked_input(verifier, step, model))
        verifier->first_unchecked = step->frame->number;
    if (event->kind == EVENT_UNOBSERVED) /* any frame that is still to be judged may have read it */
        verifier->first_unchecked = 0;
    if (event->kind == EVENT_DESTROY) {
        give_up_on(verifier, memory_map_of(&verifier->awaiting_bytes, event->object), everywhere);
        memory_map_forget(&verifier->awaiting_bytes, event->object);
    }
    provenance_apply(&verifier->provenance, step);
    verifier->shared->counts.compared_frames =
        verifier->compared_earlier + verifier->provenance.verified.count;
}

void verifier_finish(struct verifier *verifier)
{
    size_t position = 0;
    for (const struct spans *awaiting;
         (awaiting = idmap_next(&verifier->awaiting_bytes.memories, &position));)
        give_up_on(verifier, awaiting, everywhere);
    memory_map_free(&verifier->awaiting_bytes);

    struct difference *first = &verifier->shared->first_difference;
    if (first->kind && frame_set_has(&verifier->started, first->place.frame))
        first->unverified_before =
            frame_set_count_missing(&verifier->started, &verifier->provenance.verified,
                                    first->place.frame, &first->nearest_unverified);
}

void verifier_rewind(struct verifier *verifier)
{
    memory_map_free(&verifier->provenance.bytes);
    verifier->iteration++;
}

void verifier_close(struct verifier *verifier)
{
    provenance_close(&verifier->provenance);
    struct frame_set *sets[] = {&verifier->started, &verifier->differing, &verifier->doubtful,
                                &verifier->unmeasured};
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        frame_set_free(sets[i]);
    memory_map_free(&verifier->awaiting_bytes);
}
