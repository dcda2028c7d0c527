/* How long reads and writes took, in bins of which eight make a doubling. Zeroed is empty. Nothing
 * here allocates. */
#pragma once

#include "base/cursor.h"
#include "storage/record/op.h"

enum {
    LATENCY_STEP_BITS = 3,
    LATENCY_BINS = 40 << LATENCY_STEP_BITS, /* the last takes all from an hour on */
    LATENCY_PACKED_BOUND = DIRECTIONS * LATENCY_BINS * (2 + VARINT_MAX_SIZE),
};

struct latencies {
    uint64_t counts[DIRECTIONS][LATENCY_BINS];
};

static inline void latencies_add(struct latencies *latencies, enum op_kind way, uint64_t time)
{
    unsigned shift = 63 - LATENCY_STEP_BITS - __builtin_clzll(time | 1 << LATENCY_STEP_BITS);
    uint64_t bin = (shift << LATENCY_STEP_BITS) + (time >> shift);
    latencies->counts[way][bin < LATENCY_BINS ? bin : LATENCY_BINS - 1]++;
}

/* Takes the transfers under `api` that count in totals. Those that a stream's buffer served have no
 * duration, and are left out. */
void latencies_fold(struct latencies *latencies, enum io_api api, const struct op ops[],
                    size_t count);

/* The middle of the bin with that percentile, so within 7% of it; 0 if there are none. */
uint64_t latencies_percentile(const struct latencies *latencies, enum op_kind way,
                              unsigned percent);

uint8_t *latencies_pack(const struct latencies *latencies, uint8_t *out);
bool latencies_add_packed(struct latencies *latencies, struct cursor packed);
