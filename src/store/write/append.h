/* The life of a destination's file: it is created, appended to and published. This is as safe as
 * store/write/destination.h. */
#pragma once

#include "store/write/destination.h"

/* For the owner: creates the file under its working name, and becomes its holder. */
bool destination_create(struct destination *destination, struct error *error);
/* If the program has removed that file, brings it back from the holder's descriptor. */
bool destination_restore(const struct destination *destination, int fd, struct error *error);
/* For a leader: gives the file its name; removes it. */
bool destination_publish(const struct destination *destination, struct error *error);
void destination_discard(const struct destination *destination);

bool destination_append(const struct destination *destination, const void *chunk, size_t size,
                        struct error *error);

/* Of the file at `path`: the stream that began it, or 0. */
uint64_t destination_first_stream(const struct destination *destination);
/* 0 if it cannot be told. */
uint64_t destination_size(const struct destination *destination);

/* Whether the owner's file has been removed or replaced, so that nothing can join it any more. */
bool destination_is_gone(const struct destination *destination);
