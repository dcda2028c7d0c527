#include "formats/perfetto/perfetto.h"

#include "base/app/alloc.h"
#include "base/text/digits.h"
#include "formats/json.h"
#include "storage/counters/objects.h"
#include "store/format/hash.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_LANES_SEARCHED = 256,
    MOST_HELD = 1 << 19,
};

/* Slices on one of Perfetto's tracks must nest. Frames, asynchronous calls and the calls of a
 * log's unnamed threads overlap, so each of our tracks has as many lanes as that takes. */
struct track {
    struct lane {
        uint64_t id, end;
    } * lanes;
    size_t lane_count;
};

/* A log's calls come file by file, and finding their lanes takes them in order. */
struct held_call {
    struct interval interval;
    struct traced_op op;
};

/* In microseconds, with all its digits. */
static void put_time(const char *key, uint64_t nanoseconds)
{
    char digits[32], *end = put_count(digits, nanoseconds / 1000);
    *put_count(end, 1000 + nanoseconds % 1000) = 0;
    *end = '.';
    json_number(key, digits);
}

static void open_event(const char *phase, struct perfetto_place place, const char *name)
{
    json_begin_object(NULL);
    json_text("ph", phase);
    json_count("pid", place.process);
    json_count("tid", place.track);
    json_text("name", name);
}

void perfetto_name(struct perfetto_place place, const char *name)
{
    open_event("M", place, place.track ? "thread_name" : "process_name");
    json_begin_object("args");
    json_text("name", name);
    json_end_object();
    json_end_object();
}

void perfetto_open_slice(struct perfetto_place place, struct range time, const char *category,
                         const char *name)
{
    open_event("X", place, name);
    json_text("cat", category);
    put_time("ts", time.start);
    put_time("dur", range_size(time));
}

static uint64_t process_of(struct perfetto *trace, const struct interval *interval)
{
    uint64_t key = (uint64_t)interval->job << 32 | interval->rank;
    uint64_t *id = idmap_get(&trace->processes, key);
    if (id)
        return *id;
    require_memory(idmap_put(&trace->processes, key, id = pool_take(&trace->pool, sizeof *id)));
    *id = ++trace->track_count;
    bool is_known = interval->kind == INTERVAL_PROCESS;
    char *name = xformat("job %zu, rank %" PRIu64 "%s%s", interval->job, interval->rank,
                         is_known ? ": " : "", is_known ? interval->name : "");
    perfetto_name((struct perfetto_place){*id, 0}, name);
    free(name);
    return *id;
}

static const char *track_name(const struct interval *interval)
{
    return interval->op                         ? interval->op->module->name
           : interval->kind == INTERVAL_PROCESS ? "process"
           : interval->kind == INTERVAL_PHASE   ? "phases"
           : interval->kind == INTERVAL_FRAME   ? "frames"
                                                : "XRT";
}

static struct perfetto_place place_for(struct perfetto *trace, const struct interval *interval)
{
    struct perfetto_place place = {process_of(trace, interval), 0};
    const char *name = track_name(interval);
    uint64_t thread = interval->kind == INTERVAL_FRAME ? 0 : interval->thread;
    uint64_t key =
        checksum_of((uint64_t[]){place.process, thread, (uintptr_t)name}, 3 * sizeof thread);
    struct track *track = idmap_get(&trace->tracks, key);
    if (!track)
        require_memory(
            idmap_put(&trace->tracks, key, track = pool_take(&trace->pool, sizeof *track)));
    /* Phases nest. The first lane is kept for the calls that the thread waited in. */
    size_t lane = interval->op && interval->op->op.flags & OP_IS_ASYNC && track->lane_count;
    while (interval->kind != INTERVAL_PHASE && lane < track->lane_count &&
           track->lanes[lane].end > interval->start)
        lane = lane < MOST_LANES_SEARCHED ? lane + 1 : track->lane_count;
    if (lane == track->lane_count) {
        char label[80];
        snprintf(label, sizeof label, thread ? "%s, thread %" PRIu64 : "%s", name, thread);
        APPEND(track->lanes, track->lane_count)->id = place.track = ++trace->track_count;
        perfetto_name(place, label);
    }
    track->lanes[lane].end = max_u64(track->lanes[lane].end, interval->end);
    place.track = track->lanes[lane].id;
    return place;
}

static void put_arguments(const struct interval *interval)
{
    struct short_text scratch;
    json_begin_object("args");
    if (interval->op)
        json_text("file", file_label(interval->op->file, interval->op->module, &scratch));
    if (interval->op && interval->kind != INTERVAL_METADATA)
        json_integer("offset", (int64_t)interval->op->op.offset);
    if (interval->bytes)
        json_count("bytes", interval->bytes);
    if (interval->has_number)
        json_count(interval->kind >= INTERVAL_WAIT ? "frame" : "buffer", interval->number);
    if (interval->kind == INTERVAL_PROCESS)
        json_count("pid", interval->pid);
    if (interval->fault)
        json_text("fault", interval->fault);
    json_end_object();
}

/* A flow binds to the slice around its time. A frame's has the id of the frame, plus 1. */
static void put_flow(const struct interval *interval, struct perfetto_place place)
{
    open_event(interval->kind == INTERVAL_FRAME ? "s" : "f", place, "wait");
    json_text("cat", "frame");
    json_count("id", interval->number + 1);
    put_time("ts", interval->start);
    if (interval->kind == INTERVAL_WAIT)
        json_text("bp", "e");
    json_end_object();
}

static void note_start(struct perfetto *trace, const struct interval *frame)
{
    const struct fabric_run *const *run = idmap_get(&trace->runs_by_frame, frame->number);
    const struct fabric_run *const *end = (void *)(trace->fabric->runs + trace->fabric->run_count);
    for (; run && run < end && (*run)->has_frame && (*run)->frame == frame->number; run++)
        trace->run_starts[trace->fabric->run_count - (size_t)(end - run)] = frame->start;
}

static void put_interval(struct perfetto *trace, const struct interval *interval)
{
    struct perfetto_place place = place_for(trace, interval);
    perfetto_open_slice(place, (struct range){interval->start, interval->end},
                        interval_kind_names[interval->kind], interval->name);
    put_arguments(interval);
    json_end_object();
    if (interval->kind >= INTERVAL_WAIT && interval->has_number)
        put_flow(interval, place);
    if (interval->kind == INTERVAL_FRAME)
        note_start(trace, interval);
}

static int by_start(const void *left, const void *right)
{
    const struct interval *a = left, *b = right;
    return a->start != b->start ? (a->start > b->start) - (a->start < b->start)
                                : (a->end > b->end) - (a->end < b->end);
}

void perfetto_flush(struct perfetto *trace)
{
    if (trace->held_count)
        qsort(trace->held, trace->held_count, sizeof *trace->held, by_start);
    for (size_t i = 0; i < trace->held_count; i++) {
        trace->held[i].interval.op = &trace->held[i].op;
        put_interval(trace, &trace->held[i].interval);
    }
    free(trace->held);
    trace->held = NULL;
    trace->held_count = 0;
}

void perfetto_add(const struct interval *interval, void *context)
{
    struct perfetto *trace = context;
    if (!interval->op || interval->pid) {
        put_interval(trace, interval);
        return;
    }
    if (trace->held_count == MOST_HELD)
        perfetto_flush(trace);
    *APPEND(trace->held, trace->held_count) = (struct held_call){*interval, *interval->op};
}

void perfetto_begin(struct perfetto *trace, const struct fabric_survey *fabric, FILE *stream)
{
    *trace = (struct perfetto){fabric, .run_starts = xcalloc(fabric->run_count, sizeof(uint64_t))};
    for (size_t i = fabric->run_count; i-- > 0;)
        if (fabric->runs[i]->has_frame)
            require_memory(
                idmap_put(&trace->runs_by_frame, fabric->runs[i]->frame, &fabric->runs[i]));
    json_send_to(stream);
    json_begin_object(NULL);
    json_text("displayTimeUnit", "ns");
    json_begin_array("traceEvents");
}

void perfetto_end(struct perfetto *trace)
{
    json_end_array();
    json_end_object();
    size_t position = 0;
    for (struct track *track; (track = idmap_next(&trace->tracks, &position));)
        free(track->lanes);
    idmap_free(&trace->tracks);
    idmap_free(&trace->processes);
    idmap_free(&trace->runs_by_frame);
    pool_free(&trace->pool);
    free(trace->run_starts);
}
