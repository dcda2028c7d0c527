#pragma once

#include "replay/xrt/player.h"

/* Acts every event out in the recorded order, on a thread of its own for each recorded thread.
 * Frames overlap as they did, since a start does not wait for the device. */
bool play_on_threads(struct player *player);
