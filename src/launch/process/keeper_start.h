/* The part of launch/supervise/keeper.h that runs in a leader, which may be the user's process. */
#pragma once

#include "store/write/destination.h"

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
