/* The buffers that a frame has: its runs' arguments and scratchpads, and those whose addresses are
 * stored in these. */
#pragma once

#include "probe/xrt/objects.h"

/* Lists them in the flight, which is empty and has its number. */
void bindings_list(struct flight *flight, struct object *work);
/* False if the buffer is unknown, or for lack of memory. */
bool bindings_add(struct flight *flight, uint64_t buffer, uint64_t kernel, uint32_t argument);
/* Adds the buffers that the one at this position points to. */
void bindings_follow_pointers(struct flight *flight, size_t position);

enum {
    INSTRUCTIONS_ENTRY_SIZE = 12,
    MOST_INSTRUCTIONS_ENTRIES = 1024,
};

/* Writes the position and the checksum of each run's instructions, for a start's tail, and returns
 * the size of that. */
size_t bindings_name_instructions(struct object *work, uint8_t *tail);
