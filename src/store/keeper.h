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

#include "store/spool.h"

#include <sys/types.h>

#define KEEPER_PROGRAM "weft-keeper"

/* Reads how often the keeper is to save, in nanoseconds; 0 for never. */
bool keeper_read_interval(uint64_t *interval, struct error *error);

/* For a leader, once it has its spool and its stage. `program` is the keeper's path. Does nothing
 * if another rank has been first. With `is_detached` the keeper is not this process's child, nor
 * noticed by it, and 0 is returned; otherwise its process id is. Uses no malloc. */
pid_t keeper_start(const struct destination *destination, const char *program, bool is_detached);

/* What keeper_start tells the program, as its one argument: see variable_write. */
enum keeper_order {
    KEEPER_ID,
    KEEPER_STARTER,
    KEEPER_INTERVAL,
    KEEPER_DEADLINE, /* the date at which the scheduler will end the job, in seconds; or 0 */
    KEEPER_IS_TASK,  /* it has been made a child of Slurm's daemon */
    KEEPER_ORDERS,
};

/* Its standard input is the descriptor that keeper_start gave it: the owner's file, or the locked
 * folder of the stages. */
void keeper_run(const uint64_t orders[KEEPER_ORDERS], spool_settler *settle);
