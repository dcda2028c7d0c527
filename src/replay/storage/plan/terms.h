/* What a planning is asked for, and what it tells besides the plan. */
#pragma once

#include "replay/storage/figures.h"

struct what_if {
    uint64_t buffer_size; /* or 0 */
    bool drops_syncs, keeps_open;
};

/* What a replay has to assume, and to leave out. */
struct replay_doubts {
    uint64_t unseen_opens, repairs, asynchronous, slow_removals;
    bool uses_mpiio_trace;
    struct call_sums mappings, objects, others_files, unreplayable[OP_KIND_COUNT];
};

struct planning {
    struct what_if what_if;
    bool is_for_daos;
    /* These are filled in. */
    struct figures *recorded; /* of the calls that are replayed, or that `what_if` stands in for */
    struct replay_doubts *doubts;
};
