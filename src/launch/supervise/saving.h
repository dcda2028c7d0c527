/* What a keeper does so that its node may die: see launch/supervise/keeper.h. */
#pragma once

#include "base/containers/idmap.h"
#include "launch/supervise/sweep.h"

/* Zeroed but for `flush` is ready. */
struct saving {
    spool_flusher *flush;
    struct idmap stages;     /* by owner: how many of its bytes have been saved */
    struct idmap node_files; /* by site: 1 + a descriptor */
};

/* Saves these spools, and the chunks that they have written. After a failure the earlier copy
 * stays.
 */
bool saving_save(struct saving *saving, const struct spool_list *spools);

/* Holds open the node's file in F.weft.d that a rank has overflowed into, and writes it again if
 * the program has removed it. */
void saving_guard_node_file(struct saving *saving, const struct destination *rank);

void saving_free(struct saving *saving);
