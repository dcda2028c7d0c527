/* Reads all of a file into memory. */
#pragma once

#include "base/containers/bytes.h"

#include <stdio.h>

/* Appends the stream to `contents`, with a NUL after it that `size` does not count, and closes it.
 * Refuses more than `limit` bytes. `stream` may be the NULL of a failed fopen. Errors name no file.
 */
bool read_and_close(FILE *stream, size_t limit, struct bytes *contents, struct error *error);
