/* The spools in a folder, by their files' names and locks. Nothing here uses malloc. */
#pragma once

#include "store/write/spool.h"

/* A spool is named OWNER.WRITER.spool, where the writer is a process id or this: */
#define OWNER_NAME "owner"

/* Creates this process's spool, having finished the one that an earlier program left under this
 * process id. */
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
