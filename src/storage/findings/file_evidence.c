#include "storage/findings/file_evidence.h"

#include "base/app/alloc.h"
#include "base/text/text.h"

#include <inttypes.h>

char *explain_transfers(const struct file_profile *profile, enum op_kind way)
{
    uint64_t calls = field(profile, TALLY_CALLS + way);
    return xformat("%s of %s on average, taking %s",
                   count_text(calls, way == OP_READ ? "read" : "write").text,
                   size_text(field(profile, TALLY_BYTES + way) / max_u64(calls, 1)).text,
                   duration_text(field(profile, TALLY_TIME + way)).text);
}

char *explain_both_ways(const struct file_profile *profile, enum op_kind way)
{
    (void)way;
    return xformat("%s in %s, taking %s", size_text(all_bytes(profile)).text,
                   count_text(all_transfers(profile), "call").text,
                   duration_text(both_ways(profile->usage, TALLY_TIME)).text);
}

char *explain_repeated(const struct file_profile *profile, enum op_kind way)
{
    return xformat("%s %s within its first %s", size_text(field(profile, TALLY_BYTES + way)).text,
                   way == OP_READ ? "read" : "written", size_text(extent(profile, way)).text);
}

char *explain_sieving(const struct file_profile *profile, enum op_kind way)
{
    return xformat("the program gave MPI-IO %s to write, which made %s, taking %s, and wrote %s",
                   size_text(profile->mpiio_bytes[way]).text,
                   count_text(field(profile, TALLY_CALLS + OP_READ), "read").text,
                   duration_text(field(profile, TALLY_TIME + OP_READ)).text,
                   size_text(field(profile, TALLY_BYTES + way)).text);
}

char *explain_metadata(const struct file_profile *profile, enum op_kind way)
{
    (void)way;
    return xformat("%s, taking %s", count_text(metadata_calls(profile), "such call").text,
                   duration_text(metadata_time(profile)).text);
}

char *explain_locks(const struct file_profile *profile, enum op_kind way)
{
    (void)way;
    uint64_t calls = field(profile, TALLY_CALLS + OP_LOCK);
    return xformat("%s blocked, %s%s", duration_text(field(profile, TALLY_LOCK_WAIT)).text,
                   calls ? "over " : "in vain", calls ? count_text(calls, "lock call").text : "");
}

char *explain_software(const struct file_profile *profile, enum op_kind way)
{
    return xformat(
        "%s read by %s, in %s", size_text(field(profile, TALLY_BYTES + way)).text,
        count_text(profile->usage->rank_count, "process").text,
        duration_text(usage_time(profile->usage) + field(profile, TALLY_FAILED_TIME)).text);
}

char *explain_failures(const struct file_profile *profile, enum op_kind way)
{
    (void)way;
    return xformat("%s, taking %s", count_text(field(profile, TALLY_FAILURES), "failure").text,
                   duration_text(field(profile, TALLY_FAILED_TIME)).text);
}

char *explain_slowest(const struct file_profile *profile, enum op_kind way)
{
    (void)way;
    const struct file_usage *usage = profile->usage;
    return xformat("%srank %" PRId64 " moved %s of its %s in %s, and the mean of %s is %s",
                   profile->is_under_mpiio ? "beneath MPI-IO, " : "", usage->slowest.rank,
                   size_text(usage->slowest.bytes).text, size_text(all_bytes(profile)).text,
                   duration_text(usage->slowest.time).text,
                   count_text(usage->rank_count, "rank").text,
                   duration_text(usage_time(usage) / usage->rank_count).text);
}

char *explain_stripes(const struct file_profile *profile, enum op_kind way)
{
    (void)way;
    return xformat("%s for %s, used by %s", count_text(stripe_count(profile), "stripe").text,
                   size_text(file_size(profile)).text,
                   count_text(profile->usage->rank_count, "rank").text);
}
