#include "accel/analysis/contents.h"

#include "accel/model/rules.h"

static void shift_content(void *value, uint64_t distance)
{
    ((struct content *)value)->origin += distance;
}

void put_blob(struct memory_map *map, const struct step *step, struct range within)
{
    struct blob blob = {step->tail, step->event.size};
    struct content content = {.origin = step->range.start};
    for (; blob_next(&blob, &content.block); content.origin += content.block.size)
        memory_map_set(map, memory_of(step),
                       range_overlap(range_at(content.origin, content.block.size), within),
                       &content);
}

void copy_within(struct memory_map *to, struct memory_map *from, uint64_t memory,
                 struct range range)
{
    memory_map_copy(to, memory, range, memory_map_of(from, memory), range.start, NULL);
}

static void follow_copy(struct contents *contents, const struct step *step)
{
    uint64_t memory = memory_of(step), source = step->other->memory->id;
    uint64_t start = step->other->range.start + step->event.value;
    memory_map_copy(&contents->device, memory, step->range,
                    memory_map_of(&contents->device, source), start, shift_content);
    memory_map_copy(&contents->doubts, memory, step->range,
                    memory_map_of(&contents->doubts, source), start, NULL);
}

bool contents_is_output(const struct contents *contents, const struct binding *binding)
{
    return provenance_is_output(&contents->provenance, binding->kernel, binding->argument);
}

void contents_follow_binding(struct contents *contents, uint64_t frame,
                             const struct binding *binding)
{
    const struct spans *doubts = memory_map_of(&contents->doubts, binding->memory);
    struct range rest = binding->range;
    for (struct span piece; spans_next(doubts, &rest, &piece);) {
        const struct doubt *earlier = piece.value;
        if (contents_is_output(contents, binding) || !earlier || !earlier->is_output)
            memory_map_set(
                &contents->doubts, binding->memory, piece.range,
                &(struct doubt){frame, .is_output = contents_is_output(contents, binding)});
    }
}

/* Where the host sees the device's own bytes, a scan follows each frame with all that changed. */
bool is_followed_by_scan(const struct contents *contents, const struct step *step,
                         const struct binding *binding)
{
    const struct object *memory = model_object(&contents->walk.model, binding->memory);
    return contents->is_scanned && step->frame->state &&
           contents->walk.model.frames_in_flight == 0 && memory && memory->is_shared;
}

static void follow_transfer(struct contents *contents, const struct step *step)
{
    const struct event *event = &step->event;
    if (event->kind == EVENT_WRITE && has_blob(event))
        put_blob(&contents->host, step, step->range);
    else if (event->kind == EVENT_WRITE || event->kind == EVENT_UNOBSERVED)
        memory_map_set(&contents->host, memory_of(step), step->range, NULL);
    if (reaches_device(step))
        copy_within(&contents->device, &contents->host, memory_of(step), step->range);
    if (shows_results(step))
        put_blob(&contents->device, step, step->range);
    if (reaches_device(step) || shows_results(step))
        memory_map_set(&contents->doubts, memory_of(step), step->range, NULL);
}

/* What was stored for earlier frames must not pass for this one's. */
static void forget_bytes(struct contents *contents)
{
    memory_map_free(&contents->host);
    memory_map_free(&contents->device);
    contents->has_contents = contents->is_scanned = false;
}

void contents_follow(struct contents *contents, const struct step *step)
{
    const struct event *event = &step->event;
    follow_transfer(contents, step);
    if (event->kind == EVENT_START && step->frame->number >= contents->end)
        forget_bytes(contents);
    for (size_t i = 0; step->frame && i < step->frame->binding_count; i++) {
        const struct binding *binding = &step->frame->bindings[i];
        if (event->kind == EVENT_START)
            contents_follow_binding(contents, step->frame->number, binding);
        else if (is_followed_by_scan(contents, step, binding))
            memory_map_set(&contents->doubts, binding->memory, binding->range, NULL);
    }
    if (event->kind == EVENT_DEVICE)
        contents->is_software = event->mode & DEVICE_IS_SOFTWARE;
    /* Other devices' memory starts as anything. */
    if (event->kind == EVENT_BUFFER && !step->other && contents->is_software &&
        contents->has_contents)
        memory_map_set(&contents->device, event->object, step->object->range,
                       &(struct content){.block.form = BLOCK_ZEROS});
    if (event->kind == EVENT_COPY)
        follow_copy(contents, step);
    if (event->kind == EVENT_DESTROY) {
        memory_map_forget(&contents->host, event->object);
        memory_map_forget(&contents->device, event->object);
        memory_map_forget(&contents->doubts, event->object);
    }
}

void contents_open(struct contents *contents, struct recording *recording,
                   const struct accel_process *process)
{
    *contents = (struct contents){.end = contents_end_of(process->stream),
                                  .is_scanned = buffers_mode_of(process->stream) == BUFFERS_SCAN,
                                  .has_contents = buffers_mode_of(process->stream) != BUFFERS_NONE,
                                  .host.value_size = sizeof(struct content),
                                  .device.value_size = sizeof(struct content),
                                  .doubts.value_size = sizeof(struct doubt)};
    provenance_open(&contents->provenance, recording, process);
    walk_open(&contents->walk, recording, process);
}

void contents_close(struct contents *contents)
{
    walk_close(&contents->walk);
    provenance_close(&contents->provenance);
    memory_map_free(&contents->host);
    memory_map_free(&contents->device);
    memory_map_free(&contents->doubts);
}

bool contents_are_computed(struct contents *contents, uint64_t memory, struct range rest)
{
    const struct spans *doubts = memory_map_of(&contents->doubts, memory);
    for (struct span piece; spans_next(doubts, &rest, &piece);)
        if (piece.value && ((const struct doubt *)piece.value)->is_output)
            return true;
    return false;
}

bool contents_read(const struct spans *spans, struct range rest, struct blob_reader *blobs,
                   bytes_taker *take, void *context, struct error *error)
{
    for (struct span piece; spans_next(spans, &rest, &piece);) {
        const struct content *content = piece.value ?: &(struct content){.block.form = BLOCK_ZEROS};
        const uint8_t *bytes = block_read(blobs, &content->block, error);
        if (!bytes)
            return false;
        /* Only a span of zeros can be longer than a block. */
        if (content->block.form != BLOCK_ZEROS)
            bytes += piece.range.start - content->origin;
        for (uint64_t at = piece.range.start; at < piece.range.end; at += BLOCK_SIZE)
            take(context, bytes, min_u64(BLOCK_SIZE, piece.range.end - at));
    }
    return true;
}

void bytes_to_stream(void *stream, const uint8_t *bytes, size_t size)
{
    fwrite(bytes, 1, size, stream);
}
