/* The events that made the living objects what they are. Stated again in their order, they let a
 * recording begin at any frame. Memory grows with those objects, not with the events. */
#pragma once

#include "accel/record/event.h"

#include <stddef.h>

struct standing {
    struct standing_event {
        struct event event;
        void *tail;
        size_t tail_size;
    } * events;
    size_t count, capacity;
};

/* Ignores the kinds of event that leave nothing standing. Both fail for lack of memory. */
bool standing_add(struct standing *standing, const struct event *event, const void *tail,
                  size_t tail_size);
/* Drops all that has been replaced or has died. */
bool standing_prune(struct standing *standing);
void standing_free(struct standing *standing);
