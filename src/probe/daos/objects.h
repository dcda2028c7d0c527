/* What the DFS wrappers need of the object, array and KV wrappers. */
#pragma once

#include "probe/storage/files.h"

/* The array that this thread opened last. It tells which file a call that has only a path was on.
 */
extern __thread struct io_file *latest_array;
