#include "probe/xrt/live_events.h"

#include "base/containers/idmap.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 256,
    /* Beside a run's arguments, what a later event can replace. */
    LIST_SETTING = MAX_ARGUMENTS,
    QOS_SETTING,
    SETTINGS,
};

/* Sets, filled from the last event back. */
struct pruning {
    struct idmap dead, needed, replaced;
    const struct live_event *next; /* the earliest that has been kept */
    bool lacks_memory;
};

static void put(struct pruning *work, struct idmap *set, uint64_t key)
{
    work->lacks_memory |= !idmap_put(set, key, work);
}

static bool is_latest(struct pruning *work, const struct event *event, uint64_t setting)
{
    bool is_replaced = idmap_get(&work->replaced, event->object * SETTINGS + setting);
    if (event->kind != EVENT_LIST_ADD)
        put(work, &work->replaced, event->object * SETTINGS + setting);
    return !is_replaced;
}

/* Nothing that still stands was made from the image before the next came. */
static bool is_loaded_over(const struct live_event *image, const struct live_event *next)
{
    return next && next->event.kind == EVENT_XCLBIN && next->event.object == image->event.object &&
           (image->event.mode == XCLBIN_LOAD ||
            (next->tail_size == image->tail_size &&
             memcmp(next->tail, image->tail, image->tail_size) == 0));
}

/* A dead object stands as long as something that was made from it. */
static bool still_stands(struct pruning *work, const struct live_event *entry)
{
    const struct event *event = &entry->event;
    bool is_alive = !idmap_get(&work->dead, event->object);
    bool is_needed = is_alive || idmap_get(&work->needed, event->object);
    switch (event->kind) {
    case EVENT_DESTROY:
        put(work, &work->dead, event->object);
        return true;
    case EVENT_SET_SCALAR:
    case EVENT_SET_BUFFER:
        return is_alive && is_latest(work, event, event->value);
    case EVENT_LIST_ADD:
    case EVENT_LIST_RESET:
        return is_alive && is_latest(work, event, LIST_SETTING) && event->kind == EVENT_LIST_ADD;
    case EVENT_UPDATE_QOS:
        return is_needed && is_latest(work, event, QOS_SETTING);
    case EVENT_XCLBIN:
        return is_needed && !is_loaded_over(entry, work->next);
    default:
        return event->kind == EVENT_ADDRESS ? is_alive : is_needed;
    }
}

bool live_events_prune(struct live_events *live_events)
{
    struct pruning work = {0};
    for (size_t i = live_events->count; i-- > 0;) {
        struct event *event = &live_events->events[i].event;
        if (!still_stands(&work, &live_events->events[i])) {
            event->kind = 0;
        } else if (event->kind != EVENT_DESTROY) {
            put(&work, &work.needed, event->other);
            put(&work, &work.needed,
                makes_object(event) && event->kind != EVENT_DEVICE ? event->value : 0);
            work.next = &live_events->events[i];
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < live_events->count; i++) {
        const struct event *event = &live_events->events[i].event;
        if (event->kind && (event->kind != EVENT_DESTROY || idmap_get(&work.needed, event->object)))
            live_events->events[kept++] = live_events->events[i];
        else
            free(live_events->events[i].tail);
    }
    live_events->count = kept;
    idmap_free(&work.dead);
    idmap_free(&work.needed);
    idmap_free(&work.replaced);
    return !work.lacks_memory;
}

static bool make_room(struct live_events *live_events)
{
    if (!live_events_prune(live_events))
        return false;
    if (2 * live_events->count < live_events->capacity)
        return true;
    size_t capacity = live_events->capacity ? 2 * live_events->capacity : FIRST_CAPACITY;
    struct live_event *events = reallocarray(live_events->events, capacity, sizeof *events);
    if (events)
        *live_events = (struct live_events){events, live_events->count, capacity};
    return events;
}

bool live_events_add(struct live_events *live_events, const struct event *event, const void *tail,
                     size_t tail_size)
{
    if ((event->kind > EVENT_LIST_RESET && event->kind != EVENT_ADDRESS) || is_pointer(event))
        return true;
    if (live_events->count == live_events->capacity && !make_room(live_events))
        return false;
    void *copy = tail_size ? malloc(tail_size) : NULL;
    if (tail_size && !copy)
        return false;
    live_events->events[live_events->count++] =
        (struct live_event){*event, copy ? memcpy(copy, tail, tail_size) : NULL, tail_size};
    return true;
}

void live_events_free(struct live_events *live_events)
{
    for (size_t i = 0; i < live_events->count; i++)
        free(live_events->events[i].tail);
    free(live_events->events);
    *live_events = (struct live_events){0};
}
