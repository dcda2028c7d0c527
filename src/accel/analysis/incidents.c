#include "accel/analysis/incidents.h"

#include "accel/analysis/contents.h"
#include "accel/model/kernels.h"
#include "base/app/alloc.h"

#include <inttypes.h>
#include <stdlib.h>

enum unsynced {
    EXACTLY_THERE = 1,
    SOMEWHERE_THERE,
};

static void free_incidents(struct incidents *incidents)
{
    free(incidents->subject);
    free(incidents->detail);
    free(incidents->health);
}

/* Counts a case, and returns whether its details are wanted. */
static bool is_earliest(struct incidents *incidents, uint64_t frame)
{
    return incidents->count++ == 0 || frame < incidents->frame;
}

static void describe(struct incidents *incidents, uint64_t frame, const char *subject,
                     const char *detail)
{
    free_incidents(incidents);
    *incidents = (struct incidents){incidents->count, frame, xstrdup(subject),
                                    .detail = xstrdup(detail ? detail : "")};
}

bool incidents_add(struct incidents *incidents, uint64_t frame, const char *subject,
                   const char *detail)
{
    if (!is_earliest(incidents, frame))
        return false;
    describe(incidents, frame, subject, detail);
    return true;
}

void incident_log_free(struct incident_log *log)
{
    for (size_t i = 0; i < INCIDENT_KINDS; i++)
        free_incidents(&log->of[i]);
}

/* Takes over the detail. */
static void describe_place(struct incidents *incidents, struct place place, char *detail)
{
    describe(incidents, place.frame, place_text(&place).text, detail);
    incidents->designs = (struct designs){{place.design}, .count = 1};
    free(detail);
}

static uint64_t latest_frame(const struct incident_finder *finder)
{
    const struct model *model = &finder->walk->model;
    return model->first_frame + max_u64(model->frame_count, 1) - 1;
}

static void add_for_bytes(struct incident_finder *finder, enum incident_kind kind,
                          const struct event *event)
{
    char subject[96];
    snprintf(subject, sizeof subject, "bytes %" PRIu64 " to %" PRIu64 " of buffer #%" PRIu64,
             event->offset, event->offset + event->size - 1, event->object);
    incidents_add(&finder->log->of[kind], latest_frame(finder), subject, NULL);
}

/* A write counts once, against the first frame that starts on it. */
static void check_for_unsynced(struct incident_finder *finder, const struct frame *frame)
{
    struct incidents *incidents = &finder->log->of[UNSYNCED_WRITE];
    bool is_counted = false;
    for (size_t i = 0; i < frame->binding_count; i++) {
        const struct binding *binding = &frame->bindings[i];
        const struct spans *spans = memory_map_of(&finder->unsynced, binding->memory);
        struct range rest = binding->range;
        struct span piece = {0};
        while (spans_next(spans, &rest, &piece) && !piece.value)
            continue;
        if (!piece.value)
            continue;
        uint64_t byte = piece.range.start - binding->range.start;
        if (!is_counted && is_earliest(incidents, frame->number))
            describe_place(
                incidents,
                place_of(frame->number, binding->run, binding->kernel, binding->argument, byte),
                *(const uint8_t *)piece.value == EXACTLY_THERE
                    ? xformat("byte %" PRIu64, byte)
                    : xformat("among bytes %" PRIu64 " to %" PRIu64, byte,
                              byte + range_size(piece.range) - 1));
        is_counted = true;
        memory_map_set(&finder->unsynced, binding->memory, binding->range, NULL);
    }
}

static bool may_be_result(struct incident_finder *finder, const struct step *write)
{
    if (!(write->event.mode & DATA_MAY_BE_RESULT))
        return false;
    struct range rest = write->range;
    for (struct result result;
         finder->provenance && provenance_next_result(finder->provenance, write, &rest, &result);)
        if (provenance_may_have_made(finder->provenance, &result.claim))
            return true;
    return !finder->provenance;
}

static void track_unsynced(struct incident_finder *finder, const struct step *step)
{
    const struct event *event = &step->event;
    if (event->kind == EVENT_WRITE && !(step->object->buffer_mode & BUFFER_IS_UNMAPPED) &&
        (cause_of(event) == DATA_CALL || cause_of(event) == DATA_SCAN) &&
        !may_be_result(finder, step))
        memory_map_set(&finder->unsynced, memory_of(step), step->range,
                       &(uint8_t){event->mode & DATA_IS_COARSE ? SOMEWHERE_THERE : EXACTLY_THERE});
    else if (event->kind == EVENT_SYNC || event->kind == EVENT_COPY)
        memory_map_set(&finder->unsynced, memory_of(step), step->range, NULL);
}

/* The first position in `range` at which two stored blocks differ; or its end. */
static uint64_t first_difference(struct incident_finder *finder, const struct content *earlier,
                                 const struct content *later, struct range range)
{
    static uint8_t kept[BLOCK_SIZE];
    if (earlier->origin == later->origin && earlier->block.form == BLOCK_HASHED &&
        later->block.form == BLOCK_HASHED && hash_equals(earlier->block.hash, later->block.hash))
        return range.end;
    finder->blobs = finder->blobs ?: blob_reader_open(finder->walk->recording);
    const uint8_t *bytes = block_read(finder->blobs, &earlier->block, &(struct error){0});
    if (bytes)
        memcpy(kept, bytes, earlier->block.size);
    if (!bytes || !(bytes = block_read(finder->blobs, &later->block, &(struct error){0})))
        return range.end;
    while (range.start < range.end &&
           kept[range.start - earlier->origin] == bytes[range.start - later->origin])
        range.start++;
    return range.start;
}

/* What was read back of a run's result. It has no padding. */
struct reading {
    struct content content;
    struct claim claim;
};

/* Returns whether some result that was read back before is now another. */
static bool compare_readings(struct incident_finder *finder, const struct step *step,
                             const struct content *content, struct range rest)
{
    const struct spans *spans = memory_map_of(&finder->read_back, memory_of(step));
    struct incidents *incidents = &finder->log->of[CHANGED_RESULT];
    for (struct span piece; spans_next(spans, &rest, &piece);) {
        const struct reading *earlier = piece.value;
        uint64_t at = earlier ? first_difference(finder, &earlier->content, content, piece.range)
                              : piece.range.end;
        if (at == piece.range.end)
            continue;
        const struct claim *claim = &earlier->claim;
        if (is_earliest(incidents, claim->frame))
            describe_place(incidents,
                           place_of(claim->frame, claim->run, claim->kernel, claim->argument, 0),
                           xformat("byte %" PRIu64, at - claim->origin));
        return true;
    }
    return false;
}

static void take_reading(struct incident_finder *finder, const struct step *step, bool compares)
{
    struct blob blob = {step->tail, step->event.size};
    bool has_changed = false;
    for (struct reading reading = {.content.origin = step->range.start};
         blob_next(&blob, &reading.content.block);
         reading.content.origin += reading.content.block.size) {
        struct range rest = range_at(reading.content.origin, reading.content.block.size);
        if (compares && !has_changed)
            has_changed = compare_readings(finder, step, &reading.content, rest);
        for (struct result result;
             provenance_next_result(finder->provenance, step, &rest, &result);) {
            reading.claim = result.claim;
            memory_map_set(&finder->read_back, memory_of(step), result.range, &reading);
        }
    }
    if (has_changed)
        memory_map_set(&finder->read_back, memory_of(step), step->range, NULL);
}

/* A late cache line looks to the probe like a write of the host's, so that explains nothing, and
 * does not end a run's claim to the bytes. */
static void track_readings(struct incident_finder *finder, const struct step *step)
{
    const struct event *event = &step->event;
    for (size_t i = 0; event->kind == EVENT_START && i < step->frame->binding_count; i++)
        memory_map_set(&finder->read_back, step->frame->bindings[i].memory,
                       step->frame->bindings[i].range, NULL);
    if (shows_results(step) && (cause_of(event) == DATA_SYNC || cause_of(event) == DATA_CALL))
        take_reading(finder, step, true);
    else if (reaches_device(step) && event->kind == EVENT_WRITE && cause_of(event) == DATA_SCAN)
        take_reading(finder, step, false);
    else if (event->kind == EVENT_COPY || reaches_device(step))
        memory_map_set(&finder->read_back, memory_of(step), step->range, NULL);
}

const char *stale_argument_name(uint64_t mode)
{
    return mode & ARGUMENT_IS_BUFFER_OBJECT  ? "the bytes of an xrt::bo object"
           : mode & ARGUMENT_IS_HOST_POINTER ? "a host pointer"
                                             : "a device address that is in none of the buffers";
}

static char *describe_banks(const struct object *buffer, uint64_t wanted_group)
{
    return xformat("buffer #%" PRIu64 " is in group %s, and the kernel wants %s", buffer->id,
                   group_text(buffer->allocation.group).text, group_text(wanted_group - 1).text);
}

static char *describe_argument(enum incident_kind kind, const struct argument *argument,
                               const struct object *buffer)
{
    if (kind == UNREACHABLE_BANK)
        return describe_banks(buffer, argument->group);
    if (kind == DISPLACED_SUB_BUFFER)
        return xformat("the host has buffer #%" PRIu64 " at byte %" PRIu64 " of #%" PRIu64
                       ", and the kernel got byte %" PRIu64,
                       buffer->id, buffer->range.start, buffer->memory->id, buffer->reach.start);
    return kind == BUFFER_AS_SCALAR
               ? xformat("it was given %zu bytes of scalar", argument->scalar.size)
               : xstrdup(stale_argument_name(argument->mode));
}

/* A set of kinds. */
static unsigned faults_of(const struct argument *argument, const struct object *buffer)
{
    if (buffer)
        return (argument->mode & ARGUMENT_IS_UNREACHABLE ? 1 << UNREACHABLE_BANK : 0) |
               (buffer->reach.start != buffer->range.start ? 1 << DISPLACED_SUB_BUFFER : 0);
    return (argument->mode & ARGUMENT_IS_BUFFER_OBJECT ? 1 << BUFFER_AS_SCALAR : 0) |
           (argument->mode & ARGUMENT_IS_STALE ? 1 << STALE_ARGUMENT : 0);
}

static void check_arguments(struct incident_finder *finder, const struct step *start)
{
    const struct model *model = &finder->walk->model;
    uint64_t frame = start->frame->number;
    unsigned counted = 0;
    for (uint32_t i = 0; i < start->frame->run_count; i++) {
        const struct object *run = model_run(model, start->object, i);
        for (uint32_t k = 0; run && k < run->argument_count; k++) {
            const struct argument *argument = &run->arguments[k];
            const struct object *buffer = model_object(model, argument->buffer);
            for (unsigned faults; (faults = faults_of(argument, buffer) & ~counted);) {
                enum incident_kind kind = __builtin_ctz(faults);
                counted |= 1U << kind;
                if (is_earliest(&finder->log->of[kind], frame))
                    describe_place(&finder->log->of[kind], place_of(frame, i, run->kernel, k, 0),
                                   describe_argument(kind, argument, buffer));
            }
        }
    }
}

static void add_refused_context(struct incident_finder *finder, const char *cause)
{
    uint64_t alive = 0;
    size_t position = 0;
    for (const struct object *object;
         (object = idmap_next(&finder->walk->model.objects, &position));)
        alive += object->kind == EVENT_CONTEXT;
    char *subject = xformat("with %s alive in its process", count_text(alive, "context").text);
    incidents_add(&finder->log->of[REFUSED_CONTEXT], 0, subject, cause);
    free(subject);
}

static void add_refused_binding(struct incident_finder *finder, const struct event *event)
{
    const struct object *run = model_object(&finder->walk->model, event->offset),
                        *buffer = model_object(&finder->walk->model, event->other);
    if (!run || run->kind != EVENT_RUN || !buffer)
        return;
    char *subject = xformat("kernel %s, argument %" PRIu64 ", where XRT refused it",
                            run->kernel->name, event->value);
    char *detail = describe_banks(buffer, event->size);
    struct incidents *incidents = &finder->log->of[UNREACHABLE_BANK];
    if (incidents_add(incidents, latest_frame(finder), subject, detail))
        designs_add(&incidents->designs, &run->kernel->design);
    free(subject);
    free(detail);
}

static void add_failed_call(struct incident_finder *finder, const struct step *step)
{
    struct cursor texts = step->tail;
    const char *call = cursor_text(&texts), *cause = cursor_text(&texts);
    if (strcmp(call, "xrt::hw_context") == 0)
        add_refused_context(finder, cause);
    else if (step->event.mode == FAILURE_OF_BANK)
        add_refused_binding(finder, &step->event);
    incidents_add(&finder->log->of[FAILED_CALL], 0, call, cause);
}

static void track_addresses(struct incident_finder *finder, const struct event *event)
{
    uint64_t *unexplained = &finder->log->unexplained_addresses;
    if (is_pointer(event)) {
        *unexplained -= idmap_remove(&finder->addresses, event->object) != NULL;
    } else if (event->kind == EVENT_ADDRESS) {
        require_memory(idmap_put(&finder->addresses, event->object, finder));
        ++*unexplained;
    } else if (event->kind == EVENT_SET_BUFFER && (event->mode & ARGUMENT_IS_ADDRESS)) {
        *unexplained -= idmap_remove(&finder->addresses, event->other) != NULL;
    }
}

static void check_start(struct incident_finder *finder, const struct step *step)
{
    struct incident_log *log = finder->log;
    check_for_unsynced(finder, step->frame);
    check_arguments(finder, step);
    if (step->event.size)
        incidents_add(&log->of[UNCHECKED_FRAME], step->frame->number, step->frame->label, NULL);
    log->unchecked_bytes = max_u64(log->unchecked_bytes, step->event.size);
}

void incident_finder_open(struct incident_finder *finder, struct incident_log *log,
                          struct walk *walk, struct provenance *provenance)
{
    *finder = (struct incident_finder){log, walk, provenance, .unsynced.value_size = 1,
                                       .read_back.value_size = sizeof(struct reading)};
}

void incident_finder_follow(struct incident_finder *finder, const struct step *step)
{
    const struct event *event = &step->event;
    track_unsynced(finder, step);
    track_addresses(finder, event);
    if (finder->provenance)
        track_readings(finder, step);
    if (event->kind == EVENT_START) {
        check_start(finder, step);
    } else if (event->kind == EVENT_UNOBSERVED) {
        add_for_bytes(finder, UNOBSERVED_INPUT, event);
        finder->log->unobserved_bytes += event->size;
    } else if (event->kind == EVENT_READBACK && cause_of(event) == DATA_RACING) {
        add_for_bytes(finder, RACING_READ, event);
    } else if (event->kind == EVENT_FAILURE && !step->frame) {
        add_failed_call(finder, step);
    } else if (event->kind == EVENT_DESTROY) {
        memory_map_forget(&finder->unsynced, event->object);
        memory_map_forget(&finder->read_back, event->object);
        idmap_remove(&finder->addresses, event->object);
    }
}

void incident_finder_close(struct incident_finder *finder)
{
    memory_map_free(&finder->unsynced);
    memory_map_free(&finder->read_back);
    idmap_free(&finder->addresses);
    blob_reader_close(finder->blobs);
}
