/* Copies a stream that is still running, so that a node which dies does not take it along.
 *
 * The spool is read into private memory, where it is finished as that of a killed process would be.
 * The chunks that this makes are marked as copies, since the stream will later write fuller ones
 * with the same numbers. store/read/copy_choice.h tells readers which to believe.
 *
 * The writer goes on meanwhile. A lane of rows only grows until it is drained, so it is read again
 * if its sequence number has changed. Other lanes are rewritten in place. A layer does that between
 * spool_begin_rewriting and spool_end_rewriting, and is held back there while a copy is made. */
#pragma once

#include "store/write/spool.h"

/* Waits at most a second, in case whoever makes the copy has died. */
void spool_begin_rewriting(struct spool_header *header);
void spool_end_rewriting(struct spool_header *header);

/* Appends to `target`. A spool that has gone needs no copy. Uses no
 * malloc. */
bool spool_copy(const char *path, const struct destination *target, spool_flusher *flush,
                struct error *error);

/* For a leader that is about to end. A scheduler takes that for the end of all that it started, and
 * kills the rest without warning. So those that have not ended are copied into its recording. */
void spool_copy_followers(const struct spool *leader, spool_flusher *flush);
