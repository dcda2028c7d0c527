/* Stores the names of the code on a recording's stacks, so that it can be read on another machine.
 */
#pragma once

#include "stacks/read/stack_set.h"
#include "store/read/chunk_file.h"

/* Writes those that the recording lacks and this machine has, as a stream; or nothing. */
void symbols_write(struct recording *recording, enum naming naming, struct chunk_file *out);

/* Appends that to a recording whose programs have just ended. A process of its own does so, since
 * their files may be anything. If it fails, readers can still find the names. */
void symbols_append(const char *path);
