/* Keeps only the latest chunks of some lanes. They go to two files beside the recording, of which
 * each turn empties the older, and join the recording when the stream ends. It uses no heap. */
#pragma once

#include "store/write/destination.h"

#include <stdatomic.h>

enum {
    RING_LANES = 2,
};

/* It lies in the spool's header. Zeroed is none. */
struct ring {
    uint32_t first_lane; /* never that of the notes */
    _Atomic uint32_t turn;
    uint64_t stream;
    _Atomic uint64_t sizes[2]; /* of the whole chunks in each file */
};

static inline bool ring_has_lane(const struct ring *ring, uint32_t lane)
{
    return ring->first_lane && lane - ring->first_lane < RING_LANES;
}

bool ring_append(struct ring *ring, const struct destination *destination, const void *chunk,
                 size_t size, struct error *error);
/* Its lanes have been drained. */
void ring_turn(struct ring *ring, const struct destination *destination);
/* Appends what is left to the recording, numbered from 0, and counts each lane's chunks. It appends
 * the same each time. */
bool ring_flush(const struct ring *ring, const struct destination *destination, uint8_t *workspace,
                size_t workspace_size, uint32_t counts[RING_LANES], struct error *error);
void ring_remove(const struct ring *ring, const struct destination *destination);
