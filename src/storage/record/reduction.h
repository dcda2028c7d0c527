/* Replaces the tallies that every rank has of a file by one for all, which rank 0 stores. Each rank
 * does its part on the chunks of one of its streams, in these steps:
 *
 * 1. It lists its keys, and narrows them to those that its children have too.
 * 2. Rank 0 announces what remains. Each rank takes those tallies out of its chunks.
 * 3. It adds its children's sums to its own, and passes them on. Rank 0 makes chunks of them.
 *
 * This runs in the user's process, so a lack of memory only sets `output.failed`. */
#pragma once

#include "base/containers/bytes.h"
#include "base/containers/idmap.h"
#include "storage/record/journal.h"
#include "storage/record/rank_comparison.h"

struct reduction {
    /* The caller sets these, and zeroes the rest. */
    struct cursor chunks; /* of any streams */
    uint64_t stream;
    int64_t rank;
    uint64_t to_dates; /* from the stream's clock */

    struct bytes keys, output;

    struct idmap files, by_id, by_key; /* the first by number */
    bool needs_numbers;                /* of its files, since more than tallies refer to them */
    struct shared_tally **shared;
    size_t shared_count;
    struct bytes content, rows, encoded;
    void *workspace;
    struct tally tally, share;
    uint8_t packed[TALLY_PACKED_BOUND];
};

void reduction_list_keys(struct reduction *work);
void reduction_narrow_keys(struct reduction *work, struct cursor others);

void reduction_announce(const struct reduction *work, struct bytes *announcement);
void reduction_take_out(struct reduction *work, struct cursor announcement);

void reduction_add_sums(struct reduction *work, struct cursor sums);
void reduction_write_sums(const struct reduction *work, struct bytes *sums);
/* Completes `output`. */
void reduction_finish(struct reduction *work);

void reduction_free(struct reduction *work);
