#include "accel/analysis/changes.h"

#include "accel/analysis/outputs.h"
#include "base/app/alloc.h"
#include "store/read/stream.h"

#include <inttypes.h>
#include <stdlib.h>

struct sides {
    struct recording *const *recordings;
    const struct accel_survey *const *surveys;
    struct blob_reader *blobs[2];
    struct frame_digest *digests[2];
    bool are_whole[2];
};

struct byte_difference {
    struct place first;
    uint8_t values[2];
    uint64_t count, compared;
};

static void compare_piece(const struct sides *sides, const struct output_piece *const pieces[2],
                          struct byte_difference *found)
{
    const uint8_t *bytes[2];
    for (size_t side = 0; side < 2; side++) {
        bytes[side] = block_read(sides->blobs[side], &pieces[side]->block, &(struct error){0});
        if (!bytes[side])
            return;
        bytes[side] += pieces[side]->skip;
    }
    uint64_t size = min_u64(pieces[0]->size, pieces[1]->size);
    found->compared += size;
    for (uint64_t at = 0; at < size; at++) {
        if (bytes[0][at] == bytes[1][at] || found->count++)
            continue;
        found->first = pieces[0]->place;
        found->first.byte += at;
        found->values[0] = bytes[0][at];
        found->values[1] = bytes[1][at];
    }
}

/* Both sides read the same parts of this frame back. */
static char *describe_outputs(const struct sides *sides, uint64_t frame)
{
    struct output_pieces a = list_outputs(sides->recordings[0], sides->surveys[0], frame),
                         b = list_outputs(sides->recordings[1], sides->surveys[1], frame);
    struct byte_difference found = {0};
    for (size_t i = 0; i < min_u64(a.count, b.count); i++)
        compare_piece(sides, (const struct output_piece *const[]){&a.items[i], &b.items[i]},
                      &found);
    free(a.items);
    free(b.items);
    place_name_design(&sides->surveys[0]->inventory, &found.first);
    if (found.count == 0)
        return xformat("frame %" PRIu64 ": its outputs differ, in bytes that are damaged", frame);
    return xformat("%s, byte %" PRIu64 ": 0x%02x in A and 0x%02x in B; %" PRIu64
                   " of the frame's %s differ",
                   place_text(&found.first).text, found.first.byte, found.values[0],
                   found.values[1], found.count, count_text(found.compared, "output byte").text);
}

static char *describe_placements(const struct sides *sides, uint64_t frame)
{
    struct placements a = list_placements(sides->recordings[0], sides->surveys[0], frame),
                      b = list_placements(sides->recordings[1], sides->surveys[1], frame);
    size_t i = 0, count = min_u64(a.count, b.count);
    while (i < count && a.items[i].key == b.items[i].key)
        i++;
    char *text = NULL;
    if (i < count) {
        const struct allocation *in_a = &a.items[i].allocation, *in_b = &b.items[i].allocation;
        place_name_design(&sides->surveys[0]->inventory, &a.items[i].place);
        text = xformat("%s: its buffer is %s in group %s in A, and %s in group %s in B",
                       place_text(&a.items[i].place).text, allocation_text(in_a).text,
                       group_text(in_a->group).text, allocation_text(in_b).text,
                       group_text(in_b->group).text);
    }
    free(a.items);
    free(b.items);
    return text ?: xformat("frame %" PRIu64 " has buffers as other arguments", frame);
}

static const char *label_of(const struct frame_digest *digest)
{
    return digest->group ? digest->group->label : "unknown";
}

static const char *ending_of(const struct frame_digest *digest)
{
    return digest->is_refused ? "refused" : state_name(digest->state);
}

/* NULL if they agree in all that comes before the outputs. */
static char *describe_calls(uint64_t frame, const struct frame_digest *a,
                            const struct frame_digest *b, bool are_whole)
{
    if (strcmp(label_of(a), label_of(b)) != 0)
        return xformat("frame %" PRIu64 " is %s in A and %s in B", frame, label_of(a), label_of(b));
    if (a->scalars != b->scalars)
        return xformat("frame %" PRIu64 " (%s) has other scalar arguments", frame, label_of(a));
    if (strcmp(ending_of(a), ending_of(b)) != 0)
        return xformat("frame %" PRIu64 " (%s): %s in A and %s in B", frame, label_of(a),
                       ending_of(a), ending_of(b));
    if (are_whole && a->shape && b->shape && a->shape != b->shape)
        return xformat("frame %" PRIu64 " (%s): other parts of its outputs were read back", frame,
                       label_of(a));
    return NULL;
}

static void note_difference(struct frame_changes *changes, uint64_t frame, const char *text)
{
    if (changes->different++ > 0)
        return;
    changes->first = xstrdup(text);
    changes->first_frame = frame;
}

static void compare_frame(struct frame_changes *changes, const struct sides *sides,
                          const struct frame_digest *a, const struct frame_digest *b)
{
    bool is_comparable = a->shape && a->shape == b->shape;
    bool is_hashed = a->hashed_shape && a->hashed_shape == b->hashed_shape;
    bool has_other_readback = is_comparable && a->content != b->content;
    bool has_other_bytes =
        has_other_readback || (is_hashed && a->hashed_content != b->hashed_content);
    changes->compared += is_comparable || is_hashed;
    if (has_other_bytes && changes->different_outputs++ == 0)
        changes->first_output =
            has_other_readback
                ? describe_outputs(sides, a->frame)
                : xformat("frame %" PRIu64 " (%s): its outputs differ, by their hashes", a->frame,
                          label_of(a));
    char *text = describe_calls(a->frame, a, b, sides->are_whole[0] && sides->are_whole[1]);
    /* XRT's own captures do not say how a buffer was made. */
    if (!text && a->placements != b->placements && sides->surveys[0]->has_times &&
        sides->surveys[1]->has_times)
        text = changes->different ? xstrdup("") : describe_placements(sides, a->frame);
    if (text || has_other_bytes)
        note_difference(changes, a->frame, text ?: changes->first_output);
    free(text);
}

/* A frame that the other side left out by a window is no difference. */
static void compare_frames(struct frame_changes *changes, const struct sides *sides)
{
    for (uint64_t at[2] = {0}, next[2]; at[0] < changes->frames[0] || at[1] < changes->frames[1];) {
        for (size_t side = 0; side < 2; side++)
            next[side] = at[side] < changes->frames[side] ? sides->digests[side][at[side]].frame
                                                          : UINT64_MAX;
        size_t side = next[1] < next[0];
        if (next[0] == next[1]) {
            compare_frame(changes, sides, &sides->digests[0][at[0]], &sides->digests[1][at[1]++]);
        } else if (sides->are_whole[!side]) {
            char *text = xformat("frame %" PRIu64 " (%s) is only in %s", next[side],
                                 label_of(&sides->digests[side][at[side]]), side ? "B" : "A");
            note_difference(changes, next[side], text);
            free(text);
        }
        at[side]++;
    }
}

static bool is_whole(const struct accel_survey *survey)
{
    for (size_t i = 0; i < survey->process_count; i++)
        if (stream_note(survey->processes[i].stream, NOTE_WINDOW))
            return false;
    return true;
}

/* Takes over the name. */
static void measure(struct frame_changes *changes, struct measure_change change,
                    const struct tolerance *tolerance)
{
    const uint64_t *values = change.values;
    bool is_time = change.unit == IN_TIME;
    if (is_time ? values[0] + values[1] == 0 : values[0] == values[1]) {
        free(change.name);
        return;
    }
    change.is_tolerated = is_time ? is_time_tolerated(tolerance, values[0], values[1])
                                  : is_tolerated(tolerance, values[0], values[1], values[0]);
    *(is_time ? &changes->are_times_tolerated : &changes->are_counts_tolerated) &=
        change.is_tolerated;
    changes->is_same &= is_time;
    *APPEND(changes->measures, changes->measure_count) = change;
}

static void compare_traffic(struct frame_changes *changes, const char *name,
                            const struct traffic *a, const struct traffic *b,
                            const struct tolerance *counts, const struct tolerance *times)
{
    measure(changes, (struct measure_change){xstrdup(name), {a->count, b->count}, .unit = IN_CALLS},
            counts);
    measure(changes,
            (struct measure_change){
                xformat("bytes of %s", name), {a->bytes, b->bytes}, .unit = IN_BYTES},
            counts);
    measure(
        changes,
        (struct measure_change){xformat("time of %s", name), {a->time, b->time}, .unit = IN_TIME},
        times);
}

/* A new build's image is another, but has the same number. */
static uint64_t key_of(const struct frame_group *group)
{
    return checksum_of(group->title, strlen(group->title));
}

static void compare_kernels(struct frame_changes *changes, const struct accel_survey *a,
                            const struct accel_survey *b, const struct tolerance *times)
{
    struct idmap others = {0};
    for (size_t i = 0; i < b->group_count; i++)
        require_memory(idmap_put(&others, key_of(b->groups[i]), b->groups[i]));
    for (size_t i = 0; i < a->group_count; i++) {
        const struct frame_group *group = a->groups[i], *other = idmap_get(&others, key_of(group));
        if (other && other->timed_frames && group->timed_frames)
            measure(changes,
                    (struct measure_change){
                        xformat("median of %s", group->title),
                        {quantiles_at(&group->times, 50), quantiles_at(&other->times, 50)},
                        .unit = IN_TIME},
                    times);
    }
    idmap_free(&others);
}

void frame_changes_find(struct frame_changes *changes, struct recording *const recordings[2],
                        const struct accel_survey *const surveys[2], const struct tolerance *counts,
                        const struct tolerance *times)
{
    const struct accel_survey *a = surveys[0], *b = surveys[1];
    struct sides sides = {recordings, .surveys = surveys, .are_whole = {is_whole(a), is_whole(b)}};
    *changes = (struct frame_changes){.frames = {a->frames, b->frames}};
    for (size_t side = 0; side < 2; side++) {
        sides.blobs[side] = blob_reader_open(recordings[side]);
        sides.digests[side] = digest_frames(recordings[side], surveys[side], sides.blobs[side]);
    }
    compare_frames(changes, &sides);
    for (size_t side = 0; side < 2; side++) {
        blob_reader_close(sides.blobs[side]);
        free(sides.digests[side]);
    }
    changes->is_same = changes->are_counts_tolerated = changes->different == 0;
    changes->are_times_tolerated = true;
    compare_kernels(changes, a, b, times);
    /* The sums of a window or of XRT's own capture are not those of a run. */
    if (!sides.are_whole[0] || !sides.are_whole[1] || a->has_times != b->has_times)
        return;
    measure(changes,
            (struct measure_change){xstrdup("time in flight"),
                                    {a->activity.flight_time, b->activity.flight_time},
                                    .unit = IN_TIME},
            times);
    compare_traffic(changes, "uploads", &a->uploads, &b->uploads, counts, times);
    compare_traffic(changes, "downloads", &a->downloads, &b->downloads, counts, times);
    compare_traffic(changes, "copies", &a->copies, &b->copies, counts, times);
}

void frame_changes_free(struct frame_changes *changes)
{
    for (size_t i = 0; i < changes->measure_count; i++)
        free(changes->measures[i].name);
    free(changes->measures);
    free(changes->first);
    free(changes->first_output);
}
