/* The file that chunks are appended to. No descriptor is held between appends, since the recorded
 * program could close or reuse it. Safe in signal handlers, and not a cancellation point. */
#pragma once

#include "base/error.h"

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

struct destination {
    /* The stream of the `weft record` that owns the file, which it keeps under a working name
     * until it publishes it. With no owner, chunks go straight to `path`. */
    uint64_t owner;
    char path[PATH_MAX - 32]; /* absolute, and short enough for the working name */
};

/* Makes `path` absolute. */
bool destination_init(struct destination *destination, const char *path, uint64_t owner,
                      struct error *error);

/* For the owner: creates the file under its working name; gives it its name; removes it. */
bool destination_create(const struct destination *destination, struct error *error);
bool destination_publish(const struct destination *destination, struct error *error);
void destination_discard(const struct destination *destination);

bool destination_append(const struct destination *destination, const void *chunk, size_t size,
                        struct error *error);

/* 0 if it cannot be told. */
uint64_t destination_size(const struct destination *destination);

/* Whether the owner's file has been removed or replaced, so that nothing can join it any more. */
bool destination_is_gone(const struct destination *destination);
