/* A keeper is a process beside the recorded ones, which saves what they would take along if they or
 * their node died. A `weft record` has one, and so have a launch's ranks on each node.
 *
 * - It finishes the spools of processes that have died, unless their `weft record` is there to.
 * - Every few minutes it saves to F.weft.d what is still only on the node. Whoever ends the
 *   recording on the node removes that again.
 * - A scheduler sends SIGTERM some seconds before it kills all of a job's processes, the keeper
 *   among them, and it may then clear the spools away. So after that signal, or near the job's time
 * limit, it saves twice a second.
 *
 * It ends when no leader is left. Nothing waits for it, so its death harms only these services. */
#pragma once

#include "launch/process/keeper_start.h"
#include "store/write/spool.h"

#include <sys/types.h>

/* Its standard input is the descriptor that keeper_start gave it: the owner's file, or the locked
 * folder of the stages. */
void keeper_run(const uint64_t orders[KEEPER_ORDERS], spool_flusher *flush);
