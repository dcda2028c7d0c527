/* What the rules about files go by. */
#pragma once

#include "base/range.h"
#include "storage/counters/lustre.h"
#include "storage/findings/delay.h"

/* A file's use, and what else a rule may ask about it. */
struct file_profile {
    const struct file_usage *usage;
    const struct io_job *job;
    const union counter_value *layout; /* on Lustre, or NULL */
    bool is_under_mpiio;
    uint64_t mpiio_bytes[DIRECTIONS];
    bool is_shared;  /* by several ranks of a parallel job */
    double io_share; /* of the job's time */
    bool is_software;
};

static inline uint64_t field(const struct file_profile *profile, unsigned position)
{
    return profile->usage->fields[position];
}

static inline uint64_t all_transfers(const struct file_profile *profile)
{
    return both_ways(profile->usage, TALLY_CALLS);
}

static inline uint64_t all_bytes(const struct file_profile *profile)
{
    return both_ways(profile->usage, TALLY_BYTES);
}

static inline uint64_t extent(const struct file_profile *profile, enum op_kind way)
{
    return field(profile, TALLY_MAX_BYTE + way) + 1;
}

static inline uint64_t metadata_calls(const struct file_profile *profile)
{
    uint64_t count = 0;
    for (unsigned kind = OP_OPEN; kind < OP_KIND_COUNT; kind++)
        if (!is_sync(kind) && kind != OP_LOCK)
            count += field(profile, TALLY_CALLS + kind);
    return count;
}

static inline uint64_t metadata_time(const struct file_profile *profile)
{
    bool is_locked = field(profile, TALLY_CALLS + OP_LOCK) > 0;
    return field(profile, TALLY_META_TIME) + (is_locked ? 0 : field(profile, TALLY_OTHER_TIME));
}

static inline uint64_t file_size(const struct file_profile *profile)
{
    return max_u64(extent(profile, OP_READ), extent(profile, OP_WRITE));
}

static inline uint64_t stripe_count(const struct file_profile *profile)
{
    return profile->layout ? lustre_stripes_at(profile->layout, file_size(profile) - 1) : 0;
}
