/* Looks at a frame's buffers before it starts and after it has finished.
 *
 * Whatever has changed before the start, the host wrote with no sync, and it is stored as input.
 * Whatever has changed afterwards is the frame's result, of which a digest is stored, so that a
 * replay can check the frame even if the program never reads it back. Both only read.
 *
 * Small buffers are looked at in every frame, and so are those that have shown the need. The others
 * take turns (look_budget.h), and a start tells how many of its bytes had none. Bytes that another
 * frame in flight has are left until the last such frame has finished. */
#pragma once

#include "probe/xrt/objects.h"

/* Chooses the binding's looks, and takes the first. Adds what it leaves unchecked to the event. */
void look_before(struct bound_buffer *binding, struct object *buffer, struct event *start);
/* Once the frame's buffers have left the flight. */
void looks_after(const struct flight *flight);
/* The frame has left the flight in some other way than by completing. */
void looks_abandon(const struct flight *flight);
