#include "accel/analysis/activity.h"

#include "base/app/alloc.h"
#include "store/format/note_keys.h"
#include "store/read/stream.h"

#include <stdlib.h>

bool stretch_follow(struct stretch_finder *finder, const struct model *model,
                    const struct step *step, struct busy_stretch *ended)
{
    struct busy_stretch *open = &finder->open;
    uint64_t now = step ? step->event.time + step->event.duration : 0;
    bool was_in_flight = finder->is_in_flight;
    finder->is_in_flight =
        step && model->frames_in_flight > 0 && (was_in_flight || (now && step->frame));
    if (was_in_flight)
        open->time.end = max_u64(open->time.end, now);
    else if (finder->is_in_flight)
        *open = (struct busy_stretch){{now, now}, step->frame->number, open->follows_skip};
    else if (step && step->event.kind == EVENT_SKIP)
        open->follows_skip = true;
    if (!was_in_flight || finder->is_in_flight)
        return false;
    *ended = *open;
    open->follows_skip = false;
    return true;
}

static void count_gap(struct device_activity *activity, struct idle_gap gap)
{
    traffic_add(&activity->idle, &(struct event){.duration = gap.time});
    for (struct idle_gap *place = activity->longest_gaps;
         place < activity->longest_gaps + LONGEST_GAPS; place++) {
        if (gap.time > place->time) {
            struct idle_gap shorter = *place;
            *place = gap;
            gap = shorter;
        }
    }
}

void activity_add(struct device_activity *activity, uint64_t *busy_until,
                  const struct busy_stretch *stretch)
{
    struct range time = stretch->time;
    if (*busy_until && time.start >= *busy_until && !stretch->follows_skip)
        count_gap(activity, (struct idle_gap){time.start - *busy_until, stretch->first_frame});
    activity->flight_time += range_size((struct range){max_u64(time.start, *busy_until), time.end});
    *busy_until = max_u64(*busy_until, time.end);
}

/* A process that is being read. */
struct track {
    struct walk walk;
    struct stretch_finder finder;
    struct busy_stretch next;
};

static uint64_t date_of(const struct stream *stream, uint64_t time)
{
    return stream->date + range_size((struct range){stream->clock, time});
}

/* False at its end. */
static bool advance(struct track *track)
{
    struct walk *walk = &track->walk;
    bool has_next = false;
    for (struct step step; !has_next && walk_next(walk, &step);)
        has_next = stretch_follow(&track->finder, &walk->model, &step, &track->next);
    if (!has_next && !stretch_follow(&track->finder, &walk->model, NULL, &track->next))
        return false;
    track->next.time = (struct range){date_of(walk->stream, track->next.time.start),
                                      date_of(walk->stream, track->next.time.end)};
    return true;
}

struct merging {
    struct device_activity *activity;
    struct track **tracks;
    size_t track_count;
    uint64_t busy_until;
    bool has_cut_short; /* a process has ended whose later frames may have been left out */
};

static void advance_or_drop(struct merging *work, size_t position)
{
    struct track *track = work->tracks[position];
    if (advance(track))
        return;
    work->has_cut_short |= stream_note(track->walk.stream, NOTE_WINDOW) != NULL;
    walk_close(&track->walk);
    free(track);
    work->tracks[position] = work->tracks[--work->track_count];
}

static void merge_until(struct merging *work, uint64_t date)
{
    while (work->track_count > 0) {
        size_t first = 0;
        for (size_t i = 1; i < work->track_count; i++)
            if (work->tracks[i]->next.time.start < work->tracks[first]->next.time.start)
                first = i;
        struct busy_stretch *next = &work->tracks[first]->next;
        if (next->time.start > date)
            return;
        next->follows_skip |= work->has_cut_short;
        work->has_cut_short = false;
        activity_add(work->activity, &work->busy_until, next);
        advance_or_drop(work, first);
    }
}

static int compare_places(const struct stream *a, const struct stream *b)
{
    if (a->job != b->job)
        return a->job < b->job ? -1 : 1;
    return strcmp(stream_note(a, NOTE_HOST) ?: "", stream_note(b, NOTE_HOST) ?: "");
}

static int by_place_and_date(const void *left, const void *right)
{
    const struct stream *a = ((const struct accel_process *)left)->stream,
                        *b = ((const struct accel_process *)right)->stream;
    return compare_places(a, b) ?: (a->date > b->date) - (a->date < b->date);
}

/* A process is opened only as its time comes, so those that ran one after another cost no memory.
 */
void activity_merge(struct device_activity *activity, struct recording *recording,
                    const struct accel_process *processes, size_t count)
{
    struct accel_process *sorted = xcalloc(count, sizeof *sorted);
    qsort(memcpy(sorted, processes, count * sizeof *sorted), count, sizeof *sorted,
          by_place_and_date);
    struct merging work = {activity, .tracks = xcalloc(count, sizeof(struct track *))};
    *activity = (struct device_activity){0};
    for (size_t i = 0; i < count; i++) {
        bool is_new_host = i == 0 || compare_places(sorted[i - 1].stream, sorted[i].stream) != 0;
        merge_until(&work, is_new_host ? UINT64_MAX : sorted[i].stream->date);
        work.busy_until = is_new_host ? 0 : work.busy_until;
        activity->hosts += is_new_host;
        work.tracks[work.track_count] = xcalloc(1, sizeof(struct track));
        walk_open(&work.tracks[work.track_count]->walk, recording, &sorted[i]);
        advance_or_drop(&work, work.track_count++);
    }
    merge_until(&work, UINT64_MAX);
    free(work.tracks);
    free(sorted);
}
