#include "accel/cut/needs.h"

#include "accel/model/memory_map.h"
#include "base/app/alloc.h"

#include <stdlib.h>

enum want {
    UNWANTED,
    FROM_HOST, /* as the host last gave them, though not as a frame may have changed them */
    EXACTLY,
};

struct tracing {
    struct needs *needs;
    struct effects *effects;
    enum prelude prelude;
    struct memory_map host, device; /* an enum want in a byte */
    struct frame_set objects, forced_frames;
    /* For a run or a list, the start that is waiting for its settings; for an argument, the start
     * that has got it. */
    struct idmap waiting, settled;
    struct effect *parts;
    size_t part_count;
};

static uint8_t most_wanted(struct memory_map *map, uint64_t memory, struct range rest)
{
    uint8_t most = UNWANTED;
    for (struct span piece;
         most < EXACTLY && spans_next(memory_map_of(map, memory), &rest, &piece);)
        most = piece.value && *(const uint8_t *)piece.value > most ? *(const uint8_t *)piece.value
                                                                   : most;
    return most;
}

static bool is_all_wanted(struct memory_map *map, const struct effect *effect)
{
    struct range rest = effect->range;
    for (struct span piece; spans_next(memory_map_of(map, effect->memory), &rest, &piece);)
        if (!piece.value || *(const uint8_t *)piece.value != EXACTLY)
            return false;
    return true;
}

static void set_want(struct memory_map *map, const struct effect *effect, uint8_t want)
{
    memory_map_set(map, effect->memory, effect->range, want ? &want : NULL);
}

/* What is wanted of a sync's target is wanted of its source instead. */
static bool hand_over(struct memory_map *target, struct memory_map *source,
                      const struct effect *effect)
{
    struct range rest = effect->range;
    bool is_wanted = false;
    for (struct span piece; spans_next(memory_map_of(target, effect->memory), &rest, &piece);) {
        is_wanted |= piece.value != NULL;
        if (piece.value)
            memory_map_set(source, effect->memory, piece.range, &(uint8_t){EXACTLY});
    }
    set_want(target, effect, UNWANTED);
    return is_wanted;
}

static bool replaces(struct memory_map *map, const struct effect *effect)
{
    bool is_wanted = most_wanted(map, effect->memory, effect->range);
    set_want(map, effect, UNWANTED);
    return is_wanted;
}

/* Without a copy engine, a copy changes the host's bytes of both buffers too. */
static bool needs_copy(struct tracing *work, const struct effect *effect)
{
    const struct effect source = {.memory = effect->third,
                                  range_at(effect->number, range_size(effect->range))};
    bool is_needed = replaces(&work->device, effect) ||
                     most_wanted(&work->host, effect->memory, effect->range) ||
                     most_wanted(&work->host, source.memory, source.range);
    if (is_needed)
        set_want(&work->device, &source, EXACTLY);
    return is_needed;
}

static bool needs_transfer(struct tracing *work, const struct effect *effect)
{
    switch (effect->kind) {
    case EVENT_WRITE:
        if (effect->holds_results)
            frame_set_add(&work->needs->restored, effect->event);
        return replaces(&work->host, effect) +
               (effect->is_on_device && replaces(&work->device, effect));
    case EVENT_SYNC:
        return effect->is_direct      ? most_wanted(&work->device, effect->memory, effect->range)
               : effect->is_on_device ? hand_over(&work->device, &work->host, effect)
                                      : hand_over(&work->host, &work->device, effect);
    case EVENT_READBACK:
        if (effect->is_root)
            set_want(effect->is_on_device ? &work->device : &work->host, effect, EXACTLY);
        else if (effect->is_digest) /* so that a fault in the prelude is named there */
            return is_all_wanted(&work->device, effect);
        else if (replaces(&work->host, effect) + replaces(&work->device, effect))
            frame_set_add(&work->needs->restored, effect->event);
        return effect->is_root || frame_set_has(&work->needs->restored, effect->event);
    case EVENT_COPY:
        return needs_copy(work, effect);
    default:
        return most_wanted(&work->host, effect->memory, effect->range) ||
               most_wanted(&work->device, effect->memory, effect->range);
    }
}

static void wait_for_settings(struct tracing *work, uint64_t object, const struct effect *start)
{
    require_memory(idmap_put(&work->waiting, object, (void *)(uintptr_t)start->event));
    frame_set_add(&work->objects, object);
}

/* The parts are last first. Of one run's, what it reads counts after what it replaces. */
static void want_parts(struct tracing *work, const struct effect *start)
{
    const struct effect *parts = work->parts;
    for (size_t first = 0, end = 0; first < work->part_count; first = end) {
        while (end < work->part_count && parts[end].kind == parts[first].kind &&
               parts[end].number == parts[first].number)
            end++;
        for (size_t i = first; i < end; i++)
            if (parts[i].kind == EFFECT_RUN)
                wait_for_settings(work, parts[i].object, start);
            else
                set_want(&work->device, &parts[i], FROM_HOST);
        for (size_t i = first; i < end && parts[i].kind == EFFECT_BINDING; i++) {
            frame_set_add(&work->objects, parts[i].memory);
            if (work->prelude != PRELUDE_SHORT || !parts[i].may_write)
                set_want(&work->device, &parts[i], EXACTLY);
        }
    }
}

static bool needs_start(struct tracing *work, const struct effect *start)
{
    bool is_needed = start->is_root || frame_set_has(&work->forced_frames, start->number);
    bool had_wanted_bytes = false;
    for (const struct effect *part = work->parts;
         !is_needed && part && part < work->parts + work->part_count; part++) {
        if (part->kind != EFFECT_BINDING ||
            most_wanted(&work->device, part->memory, part->range) != EXACTLY)
            continue;
        had_wanted_bytes = true;
        is_needed = part->may_write || work->prelude == PRELUDE_FULL ||
                    (work->prelude == PRELUDE_AUTO && !part->is_only_read);
    }
    work->needs->has_passed_over |= had_wanted_bytes && !is_needed;
    if (!is_needed)
        return false;
    if (start->other)
        frame_set_add(&work->forced_frames, start->other - 1);
    frame_set_add(&work->needs->frames, start->number);
    work->needs->prelude_count += !start->is_root;
    wait_for_settings(work, start->object, start);
    want_parts(work, start);
    return true;
}

static bool needs_setting(struct tracing *work, const struct effect *effect)
{
    void *start = idmap_get(&work->waiting, effect->object);
    uint64_t argument = effect->object * MAX_ARGUMENTS + effect->third;
    switch (effect->kind) {
    case EVENT_SET_SCALAR:
    case EVENT_SET_BUFFER:
        if (!start || idmap_get(&work->settled, argument) == start)
            return effect->is_root;
        require_memory(idmap_put(&work->settled, argument, start));
        return true;
    case EVENT_LIST_ADD:
        return start;
    case EVENT_LIST_RESET:
        idmap_remove(&work->waiting, effect->object);
        return false;
    default:
        return frame_set_has(&work->objects, effect->object);
    }
}

static void keep(struct tracing *work, const struct effect *effect)
{
    frame_set_add(&work->needs->events, effect->event);
    frame_set_add(&work->objects, effect->object);
    if (effect->kind != EVENT_START)
        frame_set_add(&work->objects, effect->other);
    if (effect->kind <= EVENT_RUNLIST)
        frame_set_add(&work->objects, effect->third);
}

static bool trace_back(struct tracing *work)
{
    for (uint64_t position = work->effects->count; position > 0;) {
        const struct effect *next = effect_at(work->effects, --position);
        if (!next)
            return false;
        const struct effect effect = *next;
        for (work->part_count = 0;
             position > 0 && (next = effect_at(work->effects, position - 1)) &&
             next->kind >= EFFECT_RUN;
             position--)
            *APPEND(work->parts, work->part_count) = *next;
        if (effect.kind == EVENT_START   ? needs_start(work, &effect)
            : effect.kind >= EVENT_WRITE ? needs_transfer(work, &effect)
                                         : needs_setting(work, &effect))
            keep(work, &effect);
        free(work->parts);
        work->parts = NULL;
        if (effect.kind <= EVENT_RUNLIST) {
            memory_map_forget(&work->host, effect.object);
            memory_map_forget(&work->device, effect.object);
        }
    }
    return true;
}

bool needs_find(struct needs *needs, struct effects *effects, enum prelude prelude,
                struct error *error)
{
    *needs = (struct needs){0};
    struct tracing work = {needs, effects, prelude, .host.value_size = 1, .device.value_size = 1};
    bool is_read = trace_back(&work);
    memory_map_free(&work.host);
    memory_map_free(&work.device);
    frame_set_free(&work.objects);
    frame_set_free(&work.forced_frames);
    idmap_free(&work.waiting);
    idmap_free(&work.settled);
    return is_read || fail_errno(error, "cannot read a temporary file");
}

void needs_free(struct needs *needs)
{
    frame_set_free(&needs->events);
    frame_set_free(&needs->frames);
    frame_set_free(&needs->restored);
}
