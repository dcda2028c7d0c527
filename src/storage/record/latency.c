#include "storage/record/latency.h"

void latencies_fold(struct latencies *latencies, enum io_api api, const struct op ops[],
                    size_t count)
{
    for (const struct op *op = ops; !is_format_api(api) && op < ops + count; op++)
        if (op->api == api && is_transfer(op) && !(op->flags & (OP_IS_INLINE | OP_IS_UNTIMED)) &&
            op->end != op->start && !op_is_nested(op))
            latencies_add(latencies, op->kind, op->end - op->start);
}

uint64_t latencies_percentile(const struct latencies *latencies, enum op_kind way, unsigned percent)
{
    const uint64_t *counts = latencies->counts[way];
    unsigned __int128 all = 0, so_far = 0;
    for (size_t bin = 0; bin < LATENCY_BINS; bin++)
        all += counts[bin];
    for (uint64_t bin = 0; all && bin < LATENCY_BINS; bin++) {
        so_far += counts[bin];
        uint64_t doublings = bin >> LATENCY_STEP_BITS, shift = doublings - (doublings > 0);
        if (100 * so_far >= percent * all)
            return ((bin - (shift << LATENCY_STEP_BITS)) << shift) + (1ULL << shift) / 2;
    }
    return 0;
}

/* Pairs of varints: 1 + the position of a count, and the count. Zeros may follow. */
uint8_t *latencies_pack(const struct latencies *latencies, uint8_t *out)
{
    for (size_t way = 0; way < DIRECTIONS; way++)
        for (size_t bin = 0; bin < LATENCY_BINS; bin++)
            if (latencies->counts[way][bin])
                out = put_varint(put_varint(out, 1 + way * LATENCY_BINS + bin),
                                 latencies->counts[way][bin]);
    return out;
}

bool latencies_add_packed(struct latencies *latencies, struct cursor packed)
{
    for (uint64_t place; packed.left && (place = cursor_varint(&packed));) {
        if (--place >= DIRECTIONS * LATENCY_BINS)
            return false;
        latencies->counts[place / LATENCY_BINS][place % LATENCY_BINS] += cursor_varint(&packed);
    }
    return !packed.failed;
}
