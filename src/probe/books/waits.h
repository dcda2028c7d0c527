/* Meters how long the main thread waits for other threads and processes, and how long it sleeps by
 * its own choice. Only that tells a trainer that lacks data from one that is busy on a GPU. A wait
 * that timed out is neither. This is safe anywhere, and leaves errno alone. */
#pragma once

#include "probe/core/libc_call.h"

/* Makes a read of a pipe or a socket. */
long observe_receiving(const struct libc_call *call);
