/* The spools in a folder, by their files' names and locks. Nothing here uses malloc. */
#pragma once

#include "store/write/spool.h"

/* Creates this process's spool, with its collector if it has one. An earlier program may have left
 * a spool under this process id, which is finished or left to the collector. */
bool spool_create_in(const char *folder, struct spool *spool, const struct destination *destination,
                     uint64_t stream, spool_flusher *flush, struct error *error);

/* Whether its writer is alive, or somebody is finishing it. */
bool spool_is_locked(const char *path);
/* Reads the header without claiming the spool. Leaves `header` as it is if that fails. */
void spool_peek(const char *path, struct spool_header *header);

void spool_each_of_owner(const char *folder, uint64_t owner,
                         void (*visit)(const char *path, void *context), void *context);

/* Whether the `weft record` that owns this process's spool is there to sweep it. */
bool spool_has_sweeper(const struct spool *spool);

/* For a writer that is about to end. False if it should finish the stream itself. */
bool spool_leave_to_collector(const struct spool *spool);
