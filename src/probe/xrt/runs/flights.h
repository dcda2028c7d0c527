/* The frames in flight, in the order of their starts, and the buffers that they hold. */
#pragma once

#include "probe/xrt/objects.h"

/* For a run or a runlist. It joins at the end, even if it is in the queue already. */
void flight_join_queue(struct object *object);
void flight_leave_queue(struct object *object);

void flight_take_buffer(const struct bound_buffer *binding);
/* Makes a scratchpad that the program has only now asked for part of its run's frame in flight. */
void frame_bind_late(const struct object *run, struct object *scratchpad);
/* Lets go of its buffers, with a look at their results if it has completed. */
void flight_land(struct flight *flight, bool has_completed);

void work_free(struct object *work);
