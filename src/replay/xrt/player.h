/* Acts out one recorded process, event by event. */
#pragma once

#include "replay/xrt/state.h"

void player_open(struct player *player, struct shared_state *shared, struct recording *recording,
                 const struct accel_process *process);
/* Moves `step` on. False at the end, and where events are lost. */
bool player_advance(struct player *player);
/* Acts `step` out. This and the next leave a failure's cause in the shared state. */
bool player_act(struct player *player);
/* Waits for the frames still in flight, and releases XRT's objects. */
bool player_finish(struct player *player);
/* For another iteration, which starts from nothing. */
void player_rewind(struct player *player);
void player_close(struct player *player);
