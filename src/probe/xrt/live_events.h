/* The events that made the living objects what they are. Stated again in their order, they let a
 * recording begin at any frame. Memory grows with those objects, not with the events. */
#pragma once

#include "accel/record/event.h"

#include <stddef.h>

struct live_events {
    struct live_event {
        struct event event;
        void *tail;
        size_t tail_size;
    } * events;
    size_t count, capacity;
};

/* Ignores the kinds of event that make no lasting state. Both fail for lack of memory. */
bool live_events_add(struct live_events *live_events, const struct event *event, const void *tail,
                     size_t tail_size);
/* Drops all that has been replaced or has died. */
bool live_events_prune(struct live_events *live_events);
void live_events_free(struct live_events *live_events);
