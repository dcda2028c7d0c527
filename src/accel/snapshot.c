/* Follows the host's and the device's copy of each memory up to the run in question. Bytes that a
 * run may have written are in doubt, until a readback shows them, which can be after that run. */
#include "accel/snapshot.h"

#include "accel/describe.h"
#include "accel/provenance.h"
#include "base/alloc.h"

#include <inttypes.h>
#include <strings.h>

struct content {
    struct block block;
    uint64_t origin; /* where the block starts in the memory */
};

struct doubt {
    uint64_t frame;     /* the last to be bound to the bytes */
    uint16_t is_output; /* the old content is surely gone */
    uint16_t is_final;  /* something has changed the bytes since the moment in question */
    uint32_t is_reused; /* a later run has had them, and is taken to have only read them */
};

struct taker {
    struct snapshot *snapshot;
    const struct snapshot_request *request;
    struct walk walk;
    struct provenance provenance;
    struct memory_map host, device, doubts;
    bool is_scanned, is_software;

    bool has_moment;
    uint64_t memory;
    struct memory_map taken, taken_doubts; /* `device` and `doubts` as at the moment */
};

static void shift_content(void *value, uint64_t distance)
{
    ((struct content *)value)->origin += distance;
}

static void put_blob(struct memory_map *map, const struct step *step, struct range within)
{
    struct blob blob = {step->tail, step->event.size};
    struct content content = {.origin = step->range.start};
    for (; blob_next(&blob, &content.block); content.origin += content.block.size)
        memory_map_set(map, memory_of(step),
                       range_overlap(range_at(content.origin, content.block.size), within),
                       &content);
}

static void copy_within(struct memory_map *to, struct memory_map *from, uint64_t memory,
                        struct range range)
{
    memory_map_copy(to, memory, range, memory_map_of(from, memory), range.start, NULL);
}

static void follow_copy(struct taker *taker, const struct step *step)
{
    uint64_t memory = memory_of(step), source = step->other->memory->id;
    uint64_t start = step->other->range.start + step->event.value;
    memory_map_copy(&taker->device, memory, step->range, memory_map_of(&taker->device, source),
                    start, shift_content);
    memory_map_copy(&taker->doubts, memory, step->range, memory_map_of(&taker->doubts, source),
                    start, NULL);
}

static bool is_output(const struct taker *taker, const struct binding *binding)
{
    return provenance_is_output(&taker->provenance, binding->kernel, binding->argument);
}

static void follow_binding(struct taker *taker, uint64_t frame, const struct binding *binding)
{
    const struct spans *doubts = memory_map_of(&taker->doubts, binding->memory);
    struct range rest = binding->range;
    for (struct span piece; spans_next(doubts, &rest, &piece);) {
        const struct doubt *earlier = piece.value;
        if (is_output(taker, binding) || !earlier || !earlier->is_output)
            memory_map_set(&taker->doubts, binding->memory, piece.range,
                           &(struct doubt){frame, .is_output = is_output(taker, binding)});
    }
}

/* Where the host sees the device's own bytes, a scan follows each frame with all that changed. */
static bool is_followed_by_scan(const struct taker *taker, const struct step *step,
                                const struct binding *binding)
{
    const struct object *memory = model_object(&taker->walk.model, binding->memory);
    return taker->is_scanned && step->frame->state && taker->walk.model.frames_in_flight == 0 &&
           memory && (memory->buffer_mode & BUFFER_IS_SHARED);
}

static void follow_transfer(struct taker *taker, const struct step *step)
{
    const struct event *event = &step->event;
    if (event->kind == EVENT_WRITE)
        put_blob(&taker->host, step, step->range);
    if (event->kind == EVENT_UNOBSERVED)
        memory_map_set(&taker->host, memory_of(step), step->range, NULL);
    if (reaches_device(step))
        copy_within(&taker->device, &taker->host, memory_of(step), step->range);
    if (shows_results(step))
        put_blob(&taker->device, step, step->range);
    if (reaches_device(step) || shows_results(step))
        memory_map_set(&taker->doubts, memory_of(step), step->range, NULL);
}

static void follow(struct taker *taker, const struct step *step)
{
    const struct event *event = &step->event;
    follow_transfer(taker, step);
    for (size_t i = 0; step->frame && i < step->frame->binding_count; i++) {
        const struct binding *binding = &step->frame->bindings[i];
        if (event->kind == EVENT_START)
            follow_binding(taker, step->frame->number, binding);
        else if (is_followed_by_scan(taker, step, binding))
            memory_map_set(&taker->doubts, binding->memory, binding->range, NULL);
    }
    if (event->kind == EVENT_DEVICE)
        taker->is_software = event->mode & DEVICE_IS_SOFTWARE;
    /* Other devices' memory starts as anything. */
    if (event->kind == EVENT_BUFFER && !step->other && taker->is_software)
        memory_map_set(&taker->device, event->object, step->object->range,
                       &(struct content){.block.form = BLOCK_ZEROS});
    if (event->kind == EVENT_COPY)
        follow_copy(taker, step);
    if (event->kind == EVENT_DESTROY) {
        memory_map_forget(&taker->host, event->object);
        memory_map_forget(&taker->device, event->object);
        memory_map_forget(&taker->doubts, event->object);
    }
}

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
            finalise_doubts(taker, binding->range, is_output(taker, binding));
        else if (binding->memory == taker->memory && is_followed_by_scan(taker, step, binding))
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
    const struct object *run = request->run < frame->run_count
                                   ? model_run(&taker->walk.model, start->object, request->run)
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
        follow_binding(taker, frame->number, &frame->bindings[i]);
    copy_within(&taker->taken, &taker->device, taker->memory, taker->snapshot->range);
    copy_within(&taker->taken_doubts, &taker->doubts, taker->memory, taker->snapshot->range);
    taker->has_moment = true;
    follow_after_moment(taker, start, i);
}

static bool walk_through(struct taker *taker, struct error *error)
{
    for (struct step step; walk_next(&taker->walk, &step) && !taker->walk.model.has_lost_events;) {
        if (taker->has_moment) {
            follow_after_moment(taker, &step, 0);
        } else if (step.event.kind == EVENT_START && step.frame->number == taker->request->frame) {
            if (!select_argument(taker, &step, error))
                return false;
            take_moment(taker, &step);
        } else {
            follow(taker, &step);
        }
    }
    return taker->has_moment ||
           fail(error, "frame %" PRIu64 " depends on a part of the recording that is damaged",
                taker->request->frame);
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
        .is_scanned = buffers_mode_of(process->stream) == BUFFERS_SCAN,
        .host.value_size = sizeof(struct content),
        .device.value_size = sizeof(struct content),
        .taken.value_size = sizeof(struct content),
        .doubts.value_size = sizeof(struct doubt),
        .taken_doubts.value_size = sizeof(struct doubt),
    };
    provenance_open(&taker.provenance, recording, process);
    walk_open(&taker.walk, recording, process);
    bool ok = walk_through(&taker, error);
    if (ok && taker.memory && buffers_mode_of(process->stream) == BUFFERS_NONE)
        ok = fail(error, "buffer contents were not recorded (--buffers none)");
    ok = ok && check_complete(&taker, error);
    snapshot->size = snapshot->scalar.size + range_size(snapshot->range);

    walk_close(&taker.walk);
    provenance_close(&taker.provenance);
    struct memory_map *maps[] = {&taker.host, &taker.device, &taker.doubts, &taker.taken,
                                 &taker.taken_doubts};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        memory_map_free(maps[i]);
    return ok;
}

bool snapshot_write(const struct snapshot *snapshot, struct blob_reader *blobs, FILE *stream,
                    struct error *error)
{
    if (snapshot->scalar.size)
        fwrite(snapshot->scalar.data, 1, snapshot->scalar.size, stream);
    struct range rest = snapshot->range;
    for (struct span piece; spans_next(&snapshot->contents, &rest, &piece);) {
        const struct content *content = piece.value;
        const uint8_t *bytes = block_read(blobs, &content->block, error);
        if (!bytes)
            return false;
        /* Only a span of zeros can be longer than a block. */
        if (content->block.form != BLOCK_ZEROS)
            bytes += piece.range.start - content->origin;
        for (uint64_t at = piece.range.start; at < piece.range.end; at += BLOCK_SIZE)
            fwrite(bytes, 1, min_u64(BLOCK_SIZE, piece.range.end - at), stream);
    }
    return true;
}

void snapshot_free(struct snapshot *snapshot)
{
    bytes_free(&snapshot->scalar);
    spans_free(&snapshot->contents);
}
