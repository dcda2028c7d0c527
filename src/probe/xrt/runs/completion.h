/* Learns that frames have finished, also where the program has not asked, and records that. */
#pragma once

#include "probe/xrt/objects.h"

/* Records a wait that showed the frame in flight to be in `state`. */
void log_wait(struct object *work, struct event event, uint32_t state);
uint32_t peek_at_state(struct object *work);

void notice_if_finished(struct object *work);
/* The same for the frames that started before this one. */
void notice_earlier(const struct object *work);
/* For the frames that are bound to the range, or with no memory for all. Unless `wants_all`, one
 * that has not finished ends the search, which keeps a long queue on the same weights cheap. */
void notice_among(const struct memory *memory, struct range range, bool wants_all);
/* If runs are bound to the range, looks whether they have in fact finished, and records that. */
void frames_notice_finished(const struct memory *memory, struct range range);

/* Records the frames that have finished, and returns whether all have. Those that it `gives_up` on
 * are stragglers, and count no more. */
bool frames_have_landed(bool gives_up);
/* The recording begins here, and lacks the frames that are still in flight. */
void frames_state_stragglers(void);
