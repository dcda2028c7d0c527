/* Finds out that a thread has used an io_uring which no wrapper saw, as a liburing that is linked
 * statically does. */
#pragma once

void rings_note_seen(void);
/* As a thread ends. */
void rings_look_for_unseen(void);
