/* Opens and closes the window as frames go by, and turns the ring of the last ones. */
#pragma once

#include <stdbool.h>

/* Before a frame is counted. It may let other threads in, so look objects up afterwards. Returns
 * whether the frame is still to be followed. */
bool window_admit_frame(void);
