/* What Valgrind's tools must be told of the probe. Outside them, each is a few idle instructions.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool checkers_are_running(void);

/* Race detectors know no atomic operations, which order the accesses to this memory. */
void checkers_ignore_races(const void *start, size_t size);

/* As call_on_stack. Unannounced, the stack would pass for a huge frame on the thread's. */
void call_on_announced_stack(void *context, void (*work)(void *context), char *start, size_t size);
