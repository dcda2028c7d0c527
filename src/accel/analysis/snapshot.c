/* Follows the contents up to the run in question, and then on, since a readback that shows them can
 * come after that run. */
#include "accel/analysis/snapshot.h"

#include "accel/analysis/contents.h"
#include "accel/model/describe.h"
#include "base/app/alloc.h"

#include <inttypes.h>
#include <strings.h>

struct taker {
    struct snapshot *snapshot;
    const struct snapshot_request *request;
    struct contents contents;

    bool has_moment;
    uint64_t memory;
    struct memory_map taken, taken_doubts; /* `device` and `doubts` as at the moment */
};

/* After the moment: later readbacks can no longer show these bytes as they were. A run that is not
 * known to write spoils only bytes that nothing is known to have written. */
static void finalise_doubts(struct taker *taker, struct range rest, bool surely_changes)
{
    const struct spans *doubts = memory_map_of(&taker->taken_doubts, taker->memory);
    for (struct span piece; spans_next(doubts, &rest, &piece);) {
        struct doubt doubt = piece.value ? *(const struct doubt *)piece.value : (struct doubt){0};
        doubt.is_final |= surely_changes || !doubt.is_output;
        doubt.is_reused = true;
        if (piece.value)
            memory_map_set(&taker->taken_doubts, taker->memory, piece.range, &doubt);
    }
}

/* With no step, a scan has shown that the old content stands, unless a readback follows. */
static void resolve_doubts(struct taker *taker, struct range rest, const struct step *readback)
{
    const struct spans *doubts = memory_map_of(&taker->taken_doubts, taker->memory);
    for (struct span piece; spans_next(doubts, &rest, &piece);) {
        if (!piece.value || ((const struct doubt *)piece.value)->is_final)
            continue;
        taker->snapshot->assumes_unchanged |= ((const struct doubt *)piece.value)->is_reused;
        if (readback)
            put_blob(&taker->taken, readback, piece.range);
        memory_map_set(&taker->taken_doubts, taker->memory, piece.range,
                       readback ? NULL : &(struct doubt){.frame = UINT64_MAX});
    }
}

static void follow_after_moment(struct taker *taker, const struct step *step, size_t first_binding)
{
    for (size_t i = first_binding; step->frame && i < step->frame->binding_count; i++) {
        const struct binding *binding = &step->frame->bindings[i];
        if (binding->memory == taker->memory && step->event.kind == EVENT_START)
            finalise_doubts(taker, binding->range, contents_is_output(&taker->contents, binding));
        else if (binding->memory == taker->memory &&
                 is_followed_by_scan(&taker->contents, step, binding))
            resolve_doubts(taker, binding->range, NULL);
    }
    if (range_is_empty(step->range) || memory_of(step) != taker->memory)
        return;
    if (shows_results(step))
        resolve_doubts(taker, step->range, step);
    else if (reaches_device(step) || step->event.kind == EVENT_COPY)
        finalise_doubts(taker, step->range, true);
}

static bool find_argument(const struct object *run, const char *name, uint64_t *index)
{
    if (parse_count(name, index))
        return *index < MAX_ARGUMENTS;
    for (*index = 0; *index < run->kernel->parameter_count; ++*index)
        if (strcmp(run->kernel->parameters[*index].name, name) == 0)
            return true;
    *index = SCRATCHPAD_ARGUMENT;
    return strcasecmp(name, "scratchpad") == 0;
}

static bool select_argument(struct taker *taker, const struct step *start, struct error *error)
{
    const struct snapshot_request *request = taker->request;
    const struct frame *frame = start->frame;
    const struct object *run =
        request->run < frame->run_count
            ? model_run(&taker->contents.walk.model, start->object, request->run)
            : NULL;
    if (!run)
        return fail(error, "frame %" PRIu64 " has %s, so no run %" PRIu64, frame->number,
                    count_text(frame->run_count, "run").text, request->run);
    uint64_t index;
    bool is_named = find_argument(run, request->argument, &index);
    if (is_named && index < run->kernel->parameter_count)
        snprintf(taker->snapshot->type, sizeof taker->snapshot->type, "%s",
                 run->kernel->parameters[index].type);
    for (size_t i = 0; is_named && i < frame->binding_count; i++) {
        if (frame->bindings[i].run == request->run && frame->bindings[i].argument == index) {
            taker->memory = frame->bindings[i].memory;
            taker->snapshot->range = frame->bindings[i].range;
            return true;
        }
    }
    const struct argument *argument =
        is_named && index < run->argument_count ? &run->arguments[index] : NULL;
    if (!argument || !argument->is_set || argument->buffer)
        return fail(error, "frame %" PRIu64 " gave kernel %s no argument %s", frame->number,
                    run->kernel->name, request->argument);
    bytes_append(&taker->snapshot->scalar, argument->scalar.data, argument->scalar.size);
    require_memory(!taker->snapshot->scalar.failed);
    return true;
}

static void take_moment(struct taker *taker, const struct step *start)
{
    const struct frame *frame = start->frame;
    size_t i = 0;
    for (; i < frame->binding_count &&
           frame->bindings[i].run < taker->request->run + taker->request->is_after;
         i++)
        contents_follow_binding(&taker->contents, frame->number, &frame->bindings[i]);
    copy_within(&taker->taken, &taker->contents.device, taker->memory, taker->snapshot->range);
    copy_within(&taker->taken_doubts, &taker->contents.doubts, taker->memory,
                taker->snapshot->range);
    taker->has_moment = true;
    follow_after_moment(taker, start, i);
}

static bool walk_through(struct taker *taker, struct error *error)
{
    for (struct step step;
         walk_next(&taker->contents.walk, &step) && !taker->contents.walk.model.has_lost_events;) {
        if (taker->has_moment) {
            follow_after_moment(taker, &step, 0);
        } else if (step.event.kind == EVENT_START && step.frame->number == taker->request->frame) {
            if (!select_argument(taker, &step, error))
                return false;
            take_moment(taker, &step);
        } else {
            contents_follow(&taker->contents, &step);
        }
    }
    return taker->has_moment || fail(error, "frame %" PRIu64 " %s", taker->request->frame,
                                     taker->contents.walk.model.has_lost_events
                                         ? "depends on a part of the recording that is damaged"
                                         : "was left out of it");
}

static bool holds_only_zeros(const struct snapshot *snapshot)
{
    struct range rest = snapshot->range;
    for (struct span piece; spans_next(&snapshot->contents, &rest, &piece);)
        if (piece.value && ((const struct content *)piece.value)->block.form != BLOCK_ZEROS)
            return false;
    return true;
}

static bool refuse_bytes(const struct snapshot *snapshot, struct range range, const char *cause,
                         struct error *error)
{
    return fail(error,
                "bytes %" PRIu64 " to %" PRIu64 " of that argument are not in the recording: %s",
                range.start - snapshot->range.start, range.end - snapshot->range.start - 1, cause);
}

static bool check_complete(struct taker *taker, struct error *error)
{
    struct snapshot *snapshot = taker->snapshot;
    struct range rest = snapshot->range;
    for (struct span piece; spans_next(memory_map_of(&taker->taken, taker->memory), &rest, &piece);)
        require_memory(spans_set(&snapshot->contents, piece.range, piece.value));

    /* A buffer of zeros that runs have had is far likelier an output than an input. */
    bool is_blank = holds_only_zeros(snapshot);
    const struct spans *doubts = memory_map_of(&taker->taken_doubts, taker->memory);
    rest = snapshot->range;
    for (struct span piece; spans_next(doubts, &rest, &piece);) {
        const struct doubt *doubt = piece.value;
        if (!doubt || doubt->frame == UINT64_MAX)
            continue;
        char cause[128];
        snprintf(cause, sizeof cause,
                 "the program did not read them back as frame %" PRIu64 " left them", doubt->frame);
        if (doubt->is_output || is_blank)
            return refuse_bytes(snapshot, piece.range, cause, error);
        snapshot->assumes_unchanged = true;
    }
    rest = snapshot->range;
    for (struct span piece; spans_next(&snapshot->contents, &rest, &piece);)
        if (!piece.value)
            return refuse_bytes(snapshot, piece.range, "they were never observed", error);
    return true;
}

bool snapshot_take(struct snapshot *snapshot, struct recording *recording,
                   const struct accel_process *process, const struct snapshot_request *request,
                   struct error *error)
{
    *snapshot = (struct snapshot){.contents.value_size = sizeof(struct content)};
    struct taker taker = {
        .snapshot = snapshot,
        .request = request,
        .taken.value_size = sizeof(struct content),
        .taken_doubts.value_size = sizeof(struct doubt),
    };
    contents_open(&taker.contents, recording, process);
    bool ok = walk_through(&taker, error);
    if (ok && taker.memory && buffers_mode_of(process->stream) == BUFFERS_NONE)
        ok = fail(error, "buffer contents were not recorded (--buffers none)");
    if (ok && taker.memory && request->frame >= taker.contents.end)
        ok = fail(error,
                  "buffer contents were not recorded from frame %" PRIu64
                  " on, for lack of disk space",
                  taker.contents.end);
    ok = ok && check_complete(&taker, error);
    snapshot->size = snapshot->scalar.size + range_size(snapshot->range);

    contents_close(&taker.contents);
    memory_map_free(&taker.taken);
    memory_map_free(&taker.taken_doubts);
    return ok;
}

bool snapshot_write(const struct snapshot *snapshot, struct blob_reader *blobs, FILE *stream,
                    struct error *error)
{
    if (snapshot->scalar.size)
        fwrite(snapshot->scalar.data, 1, snapshot->scalar.size, stream);
    return contents_read(&snapshot->contents, snapshot->range, blobs, bytes_to_stream, stream,
                         error);
}

void snapshot_free(struct snapshot *snapshot)
{
    bytes_free(&snapshot->scalar);
    spans_free(&snapshot->contents);
}
