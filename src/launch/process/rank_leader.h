/* A rank may be many processes. The first that is recorded leads it: it owns the rank's stage, and
 * tells the others through WEFT_LEAD. Nothing here allocates. */
#pragma once

#include "launch/process/launch.h"
#include "launch/process/variables.h"
#include "store/write/spool.h"

#include <sys/types.h>

enum {
    LEADER_TEXT_SIZE = sizeof(struct rank_place) + 11 * VARIABLE_NUMBER_SIZE,
};

/* Fills in the owner and the place from WEFT_LEAD, and gives the leader; or gives 0 if this rank of
 * this launch has none. */
pid_t rank_leader_follow(struct destination *destination, const struct launch *launch);
/* Fills them in for this process as the leader, but for the stage. */
void rank_leader_become(struct destination *destination, const struct launch *launch);
/* Creates the stage beside the leader's spool, and gives the value of WEFT_LEAD. With no stage,
 * chunks go to the node's file. */
void rank_leader_open_stage(struct destination *destination, struct spool *spool,
                            char text[LEADER_TEXT_SIZE]);

/* What a stream says of its launch. */
bool note_rank(struct spool *spool, const struct launch *launch, struct error *error);
