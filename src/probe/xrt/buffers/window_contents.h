/* Buffers at the edges of a window. The frames before it are not recorded, so what they left on the
 * device is stored in their place; and what the last frames leave there is stored to verify them.
 */
#pragma once

#include "probe/xrt/objects.h"

/* The recording begins here, so no memory's bytes are in it. */
void window_contents_forget_all(void);
/* The recording ends here: stores the results that the program has not read. */
void window_contents_take_final(void);
