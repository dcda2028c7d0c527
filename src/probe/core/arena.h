/* Memory that lasts as long as the process, and that a forked child inherits. It takes no lock and
 * leaves errno alone, so it serves inside signal handlers and the program's allocator. */
#pragma once

#include <stddef.h>

/* Zeroed, and aligned to 16 bytes. NULL when there is none. */
void *arena_take(size_t size);
