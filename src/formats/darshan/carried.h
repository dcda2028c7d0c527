/* A recording can carry a Darshan log as it is, so that nothing of it is lost: a stream with the
 * role "log", whose chunks are the log's bytes. */
#pragma once

#include "store/read/chunk_file.h"

/* `fd` is a regular file. */
bool darshan_carry(struct chunk_file *out, int fd, const char *path, struct error *error);

/* Gives a temporary file with the log, or -1. Where a chunk is lost, that part is zeros. */
int darshan_unload(struct recording *recording, const struct stream *stream, struct error *error);
