#include "report/tracks.h"

#include "base/app/alloc.h"
#include "formats/json.h"
#include "storage/counters/objects.h"
#include "store/format/hash.h"

#include <stdlib.h>

enum {
    MOST_MARKS = 200000,
    MOST_ROWS = 512,
    MOST_THREADS = 32, /* of a process; the others share tracks */
    OTHER_THREADS = -1,
};

/* One interval, or several. Names that those do not share are 0. */
struct mark {
    struct range time;
    uint64_t count, busy, bytes, faults;
    uint64_t number; /* 1 + the frame, buffer or offset; or 0 */
    uint32_t name, file, fault;
    uint32_t kind; /* of those that took longest */
};

/* Tracks are in this order, and storage's by their modules. */
enum lane {
    LANE_PROCESS,
    LANE_FRAMES,
    LANE_PHASES,
    LANE_XRT,
    LANE_STORAGE,
};

struct track {
    struct track_key {
        uint64_t row, thread, lane;
    } key;
    uint64_t pid;
    uint64_t resolution; /* the longest time that a merged mark may cover */
    struct mark *marks;
    size_t count;
};

void tracks_begin(struct tracks *tracks, const struct axis *axis, struct range window)
{
    *tracks = (struct tracks){
        axis, window, .ranks_per_row = max_u64(1, (axis->rank_count + MOST_ROWS - 1) / MOST_ROWS)};
}

static uint64_t lane_of(const struct interval *interval)
{
    return interval->op                         ? LANE_STORAGE + interval->op->module->id
           : interval->kind == INTERVAL_PROCESS ? LANE_PROCESS
           : interval->kind == INTERVAL_PHASE   ? LANE_PHASES
           : interval->kind == INTERVAL_FRAME   ? LANE_FRAMES
                                                : LANE_XRT;
}

static struct track *find_track(const struct tracks *tracks, struct track_key key)
{
    return idmap_get(&tracks->by_key, checksum_of(&key, sizeof key));
}

static struct track *track_for(struct tracks *tracks, const struct interval *interval)
{
    bool has_thread = tracks->ranks_per_row == 1 && interval->kind != INTERVAL_FRAME;
    struct track_key key = {(tracks->axis->jobs[interval->job].first_rank + interval->rank) /
                                tracks->ranks_per_row,
                            has_thread ? interval->thread : 0, lane_of(interval)};
    if (tracks->latest && memcmp(&tracks->latest->key, &key, sizeof key) == 0)
        return tracks->latest;
    struct track *track = find_track(tracks, key);
    if (!track && key.thread) {
        uintptr_t count = (uintptr_t)idmap_get(&tracks->threads_by_rank, key.row);
        if (count < MOST_THREADS)
            require_memory(idmap_put(&tracks->threads_by_rank, key.row, (void *)(count + 1)));
        else
            key.thread = (uint64_t)OTHER_THREADS, track = find_track(tracks, key);
    }
    if (!track) {
        track = *APPEND(tracks->items, tracks->count) = xcalloc(1, sizeof *track);
        *track = (struct track){key, .pid = tracks->ranks_per_row == 1 ? interval->pid : 0};
        require_memory(idmap_put(&tracks->by_key, checksum_of(&key, sizeof key), track));
    }
    return tracks->latest = track;
}

static bool merge(struct mark *mark, const struct mark *more, uint64_t resolution)
{
    struct range both = {min_u64(mark->time.start, more->time.start),
                         max_u64(mark->time.end, more->time.end)};
    if (range_size(both) >= resolution)
        return false;
    *mark = (struct mark){both,
                          mark->count + more->count,
                          mark->busy + more->busy,
                          mark->bytes + more->bytes,
                          mark->faults + more->faults,
                          0,
                          mark->name == more->name ? mark->name : 0,
                          mark->file == more->file ? mark->file : 0,
                          0,
                          more->busy > mark->busy ? more->kind : mark->kind};
    return true;
}

static int by_start(const void *left, const void *right)
{
    const struct mark *a = left, *b = right;
    return a->time.start != b->time.start
               ? (a->time.start > b->time.start) - (a->time.start < b->time.start)
               : (a->time.end < b->time.end) - (a->time.end > b->time.end);
}

static void coarsen(struct track *track, size_t limit)
{
    struct mark *marks = track->marks;
    qsort(marks, track->count, sizeof *marks, by_start);
    uint64_t least = (marks[track->count - 1].time.start - marks->time.start) / limit / 4 + 1;
    while (track->count > limit && track->resolution < UINT64_MAX / 2) {
        track->resolution = max_u64(2 * track->resolution, least);
        size_t last = 0;
        for (size_t i = 1; i < track->count; i++)
            if (!merge(&marks[last], &marks[i], track->resolution))
                marks[++last] = marks[i];
        track->count = last + 1;
    }
    /* APPEND expects room up to the next power of two. */
    size_t space = 1;
    while (space < 2 * track->count + 16)
        space *= 2;
    track->marks = xrealloc(marks, space, sizeof *marks);
}

static size_t marks_within(const struct tracks *tracks, size_t limit)
{
    size_t count = 0;
    for (size_t i = 0; i < tracks->count; i++)
        count += min_u64(tracks->items[i]->count, limit);
    return count;
}

static void make_room(struct tracks *tracks)
{
    size_t limit = MOST_MARKS;
    while (limit > 1 && marks_within(tracks, limit) > MOST_MARKS / 2)
        limit = limit * 3 / 4;
    for (size_t i = 0; i < tracks->count; i++)
        if (tracks->items[i]->count > limit)
            coarsen(tracks->items[i], limit);
    tracks->mark_count = marks_within(tracks, SIZE_MAX);
}

static uint32_t name_of_file(struct tracks *tracks, const struct interval *interval)
{
    const struct traced_op *op = interval->op;
    if (op->file != tracks->latest_file || op->module != tracks->latest_module ||
        interval->job != tracks->latest_job) {
        struct short_text space;
        tracks->latest_file = op->file;
        tracks->latest_module = op->module;
        tracks->latest_job = interval->job;
        tracks->latest_file_name =
            names_add(&tracks->names, file_label(op->file, op->module, &space));
    }
    return tracks->latest_file_name;
}

static uint32_t name_of_call(struct tracks *tracks, const struct interval *interval)
{
    if (!interval->op || interval->op->op.kind >= OP_KIND_COUNT)
        return names_add(&tracks->names, interval->name);
    uint32_t *name = &tracks->op_names[interval->op->op.kind];
    return *name = *name ?: names_add(&tracks->names, interval->name);
}

void tracks_add(struct tracks *tracks, const struct interval *interval)
{
    if (interval->end < tracks->window.start || interval->start > tracks->window.end)
        return;
    struct track *track = track_for(tracks, interval);
    bool has_offset = interval->op && interval->kind != INTERVAL_METADATA;
    struct mark mark = {{interval->start, interval->end},
                        1,
                        interval->end - interval->start,
                        interval->bytes,
                        interval->fault != NULL,
                        has_offset             ? interval->op->op.offset + 1
                        : interval->has_number ? interval->number + 1
                                               : 0,
                        name_of_call(tracks, interval),
                        interval->op ? name_of_file(tracks, interval) : 0,
                        names_add(&tracks->names, interval->fault),
                        interval->kind};
    tracks->interval_count++;
    if (track->count && merge(&track->marks[track->count - 1], &mark, track->resolution))
        return;
    *APPEND(track->marks, track->count) = mark;
    if (++tracks->mark_count > MOST_MARKS)
        make_room(tracks);
}

static int by_key(const void *left, const void *right)
{
    const struct track_key *a = &(*(struct track *const *)left)->key,
                           *b = &(*(struct track *const *)right)->key;
    return a->row != b->row         ? (a->row > b->row) - (a->row < b->row)
           : a->thread != b->thread ? (a->thread > b->thread) - (a->thread < b->thread)
                                    : (a->lane > b->lane) - (a->lane < b->lane);
}

static void write_track(struct tracks *tracks, struct track *track)
{
    static const char *const lanes[] = {"process", "frames", "phases", "XRT"};
    uint64_t lane = track->key.lane, previous = 0;
    json_begin_object(NULL);
    json_count("row", track->key.row);
    json_count_if("pid", track->pid, track->pid);
    json_integer("thread", (int64_t)track->key.thread);
    json_text("lane",
              lane < LANE_STORAGE ? lanes[lane] : module_with_id(lane - LANE_STORAGE)->name);
    qsort(track->marks, track->count, sizeof *track->marks, by_start);
    json_begin_array("marks");
    for (const struct mark *mark = track->marks; mark < track->marks + track->count; mark++) {
        uint64_t fields[] = {mark->time.start - previous,
                             range_size(mark->time),
                             mark->kind,
                             names_use(&tracks->names, mark->name),
                             names_use(&tracks->names, mark->file),
                             mark->bytes,
                             mark->number,
                             names_use(&tracks->names, mark->fault),
                             mark->count,
                             mark->busy,
                             mark->faults};
        json_counts(NULL, fields, COUNT_OF(fields) - (mark->count == 1 ? 3 : 0));
        previous = mark->time.start;
    }
    json_end_array();
    json_end_object();
}

void tracks_write(struct tracks *tracks, const char *key)
{
    json_begin_object(key);
    json_count("ranks_per_row", tracks->ranks_per_row);
    json_count("intervals", tracks->interval_count);
    json_count("marks", tracks->mark_count);
    if (tracks->count)
        qsort(tracks->items, tracks->count, sizeof(struct track *), by_key);
    json_begin_array("tracks");
    for (size_t i = 0; i < tracks->count; i++)
        write_track(tracks, tracks->items[i]);
    json_end_array();
    names_write(&tracks->names, "names");
    json_end_object();
}

void tracks_free(struct tracks *tracks)
{
    for (size_t i = 0; i < tracks->count; free(tracks->items[i++]))
        free(tracks->items[i]->marks);
    free(tracks->items);
    idmap_free(&tracks->by_key);
    idmap_free(&tracks->threads_by_rank);
    names_free(&tracks->names);
}
