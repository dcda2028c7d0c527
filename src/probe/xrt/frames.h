#pragma once

#include "probe/xrt/objects.h"

/* If runs are bound to the range, looks whether they have in fact finished, and records that. */
void frames_notice_finished(const struct memory *memory, struct range range);

/* Makes a scratchpad that the program has only now asked for part of its run's frame in flight. */
void frame_bind_late(const struct object *run, struct object *scratchpad);

/* Records the frames that have finished, and returns whether all have. Those that it `gives_up` on
 * are stragglers, and count no more. */
bool frames_have_landed(bool gives_up);
/* The recording begins here, and lacks the frames that are still in flight. */
void frames_state_stragglers(void);

void work_free(struct object *work);
