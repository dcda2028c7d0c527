/* Decides, without MPI, whether the ranks may talk to one another through it.
 *
 * A message to a rank that is not recorded would be taken for one of the program's, or never be
 * answered. So the probes talk only if all have promised to, and all must know the same answer.
 *
 * Before MPI_Init, a rank signs in a small file that the ranks of its node share. The last of them
 * to sign adds an entry with their number to a hidden folder beside the recording. After MPI_Init,
 * which usually no rank leaves until all have entered it, one rank on each node adds up those
 * entries. It proposes yes if they make up all of MPI_COMM_WORLD, and no otherwise, by creating a
 * symbolic link. Only the first proposal succeeds, and every node follows that. A job on one node
 * needs no folder.
 *
 * No rank waits for one that has not signed. Whatever goes wrong before the decision, such as a
 * rank that signs late or a folder that the nodes do not share, makes the answer no. A node removes
 * its entry once it knows the answer, and the link goes with the last entry. A rank that comes
 * after that finds the sum short. */
#pragma once

#include "launch/process/launch.h"
#include "store/write/destination.h"

struct agreement {
    const struct launch *launch;
    const struct destination *destination;
    struct node_signatures *node; /* NULL unless this rank has signed */
};

/* A rank that signs must call agreement_decide, and do as that says. */
void agreement_sign(struct agreement *agreement, const struct launch *launch,
                    const struct destination *destination);
/* `world_size` is 0 if the launch's ranks are not those of MPI_COMM_WORLD. */
bool agreement_decide(struct agreement *agreement, int rank, int world_size);
