/* Ranks that talk to one that is not recorded would wait for ever, and MPI cannot ask without
 * talking. So where all ranks are on one node, each takes a name among the kernel's abstract
 * sockets before MPI_Init, which none leaves until all have come, and looks for the others' after
 * it. */
#pragma once

#include "store/launch.h"

/* Gives a descriptor, or -1. */
int roll_sign(const struct launch *launch);
/* Close the descriptor only once all have asked, or if the answer is no. */
bool roll_is_complete(const struct launch *launch, int fd);
