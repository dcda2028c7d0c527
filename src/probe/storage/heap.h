/* Keeps the rows of one journal, in its lanes. */
#pragma once

#include "probe/core/radix.h"
#include "storage/record/journal.h"

enum {
    ROW_GRAIN = 16,
};

struct heap {
    const struct spool *spool;
    struct lane *journal_lane, *lane;
    uint8_t *next, *end;
    uint32_t lane_size;
    struct radix rows[TALLIED_APIS];                                               /* by file */
    struct heap_row *free_rows[(PACKED_BOUND + PACKED_BOUND / 4) / ROW_GRAIN + 2]; /* by size */
};

void heap_begin(struct heap *heap, const struct spool *spool, struct lane *journal_lane);

/* Folds the journal's full ring into its rows. On the private stack, and not inside the probe.
 * After a failure the ring stays full, and can be flushed or folded again. */
bool heap_fold(struct heap *heap, struct drain *drain, struct error *error);
