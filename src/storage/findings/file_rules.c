/* Counters do not say how long each kind of call took, so a rule counts the cost of the calls that
 * it is about with their share of the file's time. docs/findings.md states each threshold. */
#include "storage/findings/file_rules.h"

#include "base/range.h"
#include "storage/findings/file_evidence.h"
#include "storage/record/mpiio_calls.h"

enum {
    MIB = 1 << 20,
    MANY = 1000,
};

static const struct cost NO_COST;

static double transfer_time(const struct file_profile *profile)
{
    return (double)both_ways(profile->usage, TALLY_TIME);
}

static uint64_t mean_size(const struct file_profile *profile)
{
    return all_bytes(profile) / max_u64(all_transfers(profile), 1);
}

static double part_of(double time, uint64_t part, uint64_t whole)
{
    return part < whole ? time * (double)part / (double)whole : time;
}

/* Darshan counts the time of syncs with that of writes. */
static double time_of_way(const struct file_profile *profile, enum op_kind way)
{
    return (double)range_size((struct range){way == OP_WRITE ? field(profile, TALLY_SYNC_TIME) : 0,
                                             field(profile, TALLY_TIME + way)});
}

/* A call to a parallel file system crosses a network, and pays off only at a greater size. */
static bool is_remote(const struct file_profile *profile)
{
    return profile->job->is_parallel || profile->layout ||
           profile->usage->module->traits & HAS_CONTAINER;
}

static uint64_t small_size(const struct file_profile *profile)
{
    return is_remote(profile) ? 100 << 10 : 10 << 10;
}

/* MPI-IO fills the holes between the pieces that it writes, and reads the file first to do so. */
static bool is_sieved(const struct file_profile *profile)
{
    return profile->mpiio_bytes[OP_WRITE] > 0 && profile->mpiio_bytes[OP_READ] == 0 &&
           2 * field(profile, TALLY_CALLS + OP_READ) >= field(profile, TALLY_CALLS + OP_WRITE);
}

static struct cost weigh_sieving(const struct file_profile *profile, enum op_kind way)
{
    uint64_t written = field(profile, TALLY_BYTES + way);
    uint64_t filling = range_size((struct range){profile->mpiio_bytes[way], written});
    if (!is_sieved(profile))
        return NO_COST;
    return (struct cost){field(profile, TALLY_CALLS + OP_READ),
                         .time =
                             (double)field(profile, TALLY_TIME + OP_READ) +
                             part_of((double)field(profile, TALLY_TIME + way), filling, written)};
}

/* A file that is itself small is the matter of another rule. */
static struct cost weigh_small(const struct file_profile *profile, enum op_kind way)
{
    uint64_t count = 0, bytes = field(profile, TALLY_BYTES + way);
    for (unsigned bucket = 0; bucket < (is_remote(profile) ? 4U : 3U); bucket++)
        count += field(profile, TALLY_SIZES + way * SIZE_BUCKETS + bucket);
    if ((way == OP_READ && is_sieved(profile)) ||
        count <= 4 * max_u64(field(profile, TALLY_CALLS + OP_OPEN), profile->usage->rank_count))
        return NO_COST;
    return (struct cost){
        count, .time = part_of(time_of_way(profile, way), count * small_size(profile), bytes)};
}

static struct cost weigh_small_unshared(const struct file_profile *profile, enum op_kind way)
{
    return profile->is_shared ? NO_COST : weigh_small(profile, way);
}

static struct cost weigh_small_shared(const struct file_profile *profile, enum op_kind way)
{
    return profile->is_shared ? weigh_small(profile, way) : NO_COST;
}

static struct cost weigh_misaligned(const struct file_profile *profile, unsigned position)
{
    uint64_t count = field(profile, position);
    if (!is_remote(profile) || mean_size(profile) <= small_size(profile) ||
        10 * count <= all_transfers(profile))
        return NO_COST;
    return (struct cost){count,
                         .time = part_of(transfer_time(profile), count, all_transfers(profile))};
}

static struct cost weigh_off_block(const struct file_profile *profile, enum op_kind way)
{
    (void)way;
    return weigh_misaligned(profile, TALLY_OFF_BLOCK);
}

/* At worst the bytes are copied once more, at 2 GB/s. */
static struct cost weigh_off_word(const struct file_profile *profile, enum op_kind way)
{
    (void)way;
    struct cost cost = weigh_misaligned(profile, TALLY_OFF_WORD);
    double copying = part_of((double)all_bytes(profile) / 2, cost.count, all_transfers(profile));
    cost.time = copying < cost.time ? copying : cost.time;
    return cost;
}

static struct cost weigh_repeated(const struct file_profile *profile, enum op_kind way)
{
    uint64_t bytes = field(profile, TALLY_BYTES + way);
    if (extent(profile, way) == 1 || bytes < 2 * extent(profile, way))
        return NO_COST;
    return (struct cost){1, .time = part_of((double)field(profile, TALLY_TIME + way),
                                            bytes - extent(profile, way), bytes)};
}

/* The first transfer after an open follows no other, and is not to blame for that. */
static struct cost weigh_random(const struct file_profile *profile, enum op_kind way)
{
    uint64_t calls = field(profile, TALLY_CALLS + way);
    uint64_t count = range_size((struct range){
        field(profile, TALLY_SEQUENTIAL + way) + field(profile, TALLY_CALLS + OP_OPEN), calls});
    if (5 * count <= calls || field(profile, TALLY_BYTES + way) / calls >= MIB)
        return NO_COST;
    /* As many jump forward as back, and Darshan counts those as sequential. */
    uint64_t jumps = min_u64(
        2 * count, range_size((struct range){field(profile, TALLY_CONSECUTIVE + way), calls}));
    return (struct cost){count, .time = part_of(time_of_way(profile, way), jumps, calls)};
}

static struct cost weigh_lock_waits(const struct file_profile *profile, enum op_kind way)
{
    (void)way;
    return (struct cost){field(profile, TALLY_LOCK_WAIT) > 0,
                         .time = (double)field(profile, TALLY_LOCK_WAIT)};
}

static struct cost weigh_software(const struct file_profile *profile, enum op_kind way)
{
    (void)way;
    return (struct cost){profile->is_software, .time = (double)(usage_time(profile->usage) +
                                                                field(profile, TALLY_FAILED_TIME))};
}

static struct cost weigh_metadata(const struct file_profile *profile, enum op_kind way)
{
    (void)way;
    return (struct cost){metadata_calls(profile), .time = (double)metadata_time(profile)};
}

static struct cost weigh_small_file(const struct file_profile *profile, enum op_kind way)
{
    (void)way;
    uint64_t bytes = all_bytes(profile) / max_u64(field(profile, TALLY_CALLS + OP_OPEN), 1);
    if (all_bytes(profile) == 0 || bytes >= MIB ||
        max_u64(extent(profile, OP_READ), extent(profile, OP_WRITE)) >= MIB)
        return NO_COST;
    return (struct cost){1, .time = (double)usage_time(profile->usage)};
}

static struct cost weigh_syncs(const struct file_profile *profile, enum op_kind way)
{
    uint64_t count = field(profile, TALLY_CALLS + OP_FSYNC) +
                     field(profile, TALLY_CALLS + OP_FDSYNC) +
                     field(profile, TALLY_CALLS + OP_SYNC);
    if (count == 0 ||
        (field(profile, TALLY_BYTES + way) + field(profile, TALLY_MAPPED_IN)) / count >= MIB)
        return NO_COST;
    return (struct cost){count, .time = (double)(field(profile, TALLY_SYNC_TIME)
                                                     ?: field(profile, TALLY_TIME + way))};
}

static struct cost weigh_failures(const struct file_profile *profile, enum op_kind way)
{
    (void)way;
    return (struct cost){field(profile, TALLY_FAILURES),
                         .time = (double)field(profile, TALLY_FAILED_TIME)};
}

static struct cost weigh_stdio(const struct file_profile *profile, enum op_kind way)
{
    (void)way;
    if (!is_remote(profile) || all_bytes(profile) < MIB)
        return NO_COST;
    return (struct cost){1, .time = transfer_time(profile)};
}

/* A call that a buffer serves takes no time, and one in hundreds empties it. */
static struct cost weigh_unbuffered(const struct file_profile *profile, enum op_kind way)
{
    uint64_t calls = field(profile, TALLY_CALLS + way), bytes = field(profile, TALLY_BYTES + way),
             time = field(profile, TALLY_TIME + way);
    if (bytes > 256 * calls || time < 200 * calls || time < 10 * bytes)
        return NO_COST;
    return (struct cost){calls, .time = (double)time};
}

/* The others wait for as long as the slowest rank takes beyond the mean. */
static struct cost weigh_slowest(const struct file_profile *profile, bool has_more_bytes)
{
    const struct file_usage *usage = profile->usage;
    uint64_t mean_time = usage_time(usage) / usage->rank_count;
    bool moved_more = usage->slowest.bytes > 0 &&
                      2 * usage->slowest.bytes >= 3 * (all_bytes(profile) / usage->rank_count);
    if (!profile->is_shared || moved_more != has_more_bytes || usage->slowest.time < 2 * mean_time)
        return NO_COST;
    return (struct cost){1, (double)(usage->slowest.time - mean_time), OF_SLOWEST};
}

static struct cost weigh_imbalance(const struct file_profile *profile, enum op_kind way)
{
    (void)way;
    return weigh_slowest(profile, true);
}

static struct cost weigh_straggler(const struct file_profile *profile, enum op_kind way)
{
    (void)way;
    return weigh_slowest(profile, false);
}

static struct cost weigh_no_mpiio(const struct file_profile *profile, enum op_kind way)
{
    if (!profile->is_shared || profile->is_under_mpiio || mean_size(profile) >= MIB)
        return NO_COST;
    return (struct cost){field(profile, TALLY_CALLS + way),
                         .time = (double)field(profile, TALLY_TIME + way)};
}

static uint64_t variants(const struct file_profile *profile, enum mpiio_call reads,
                         enum op_kind way)
{
    return field(profile, TALLY_VARIANTS + reads - 1 + way);
}

/* Large pieces gain nothing from being gathered. */
static struct cost weigh_independent(const struct file_profile *profile, enum op_kind way)
{
    uint64_t count = variants(profile, MPIIO_INDEP_READS, way);
    uint64_t calls = field(profile, TALLY_CALLS + way);
    if (!profile->is_shared || 2 * count <= calls ||
        field(profile, TALLY_BYTES + way) / calls >= MIB)
        return NO_COST;
    return (struct cost){count,
                         .time = part_of((double)field(profile, TALLY_TIME + way), count, calls)};
}

/* No more can be hidden than the time that there is to hide it behind. */
static struct cost weigh_overlap(const struct file_profile *profile, uint64_t overlapped)
{
    double share = profile->io_share;
    if (overlapped > 0 || share < 0.2 || share > 0.8)
        return NO_COST;
    return (struct cost){all_transfers(profile),
                         transfer_time(profile) * (share > 0.5 ? (1 - share) / share : 1), OF_MEAN};
}

static struct cost weigh_blocking_mpiio(const struct file_profile *profile, enum op_kind way)
{
    (void)way;
    return weigh_overlap(profile,
                         both_ways(profile->usage, TALLY_VARIANTS + MPIIO_NB_READS - 1) +
                             both_ways(profile->usage, TALLY_VARIANTS + MPIIO_SPLIT_READS - 1));
}

static uint64_t async_calls(const struct file_profile *profile)
{
    return max_u64(field(profile, TALLY_ASYNC_CALLS),
                   both_ways(profile->usage, TALLY_ASYNC_TRANSFERS));
}

static struct cost weigh_blocking_daos(const struct file_profile *profile, enum op_kind way)
{
    (void)way;
    if (async_calls(profile) > 0 || mean_size(profile) >= MIB)
        return NO_COST;
    return (struct cost){all_transfers(profile), .time = transfer_time(profile)};
}

static struct cost weigh_late_polls(const struct file_profile *profile, enum op_kind way)
{
    (void)way;
    uint64_t count = field(profile, TALLY_LATE);
    return (struct cost){
        count, .time = count ? part_of(transfer_time(profile), count, async_calls(profile)) : 0};
}

/* Two targets would halve the time, and more would do better. */
static struct cost weigh_single_stripe(const struct file_profile *profile, enum op_kind way)
{
    (void)way;
    const struct file_usage *usage = profile->usage;
    if (stripe_count(profile) != 1 || !profile->is_shared || file_size(profile) < 256 * MIB)
        return NO_COST;
    double time = (double)min_u64(usage->slowest.time, both_ways(usage, TALLY_TIME));
    return (struct cost){1, time * (1 - 1 / (double)min_u64(usage->rank_count, 64)), OF_SLOWEST};
}

static struct cost weigh_wide_stripes(const struct file_profile *profile, enum op_kind way)
{
    (void)way;
    if (stripe_count(profile) < 4 || file_size(profile) >= MIB)
        return NO_COST;
    return (struct cost){1, .time = (double)field(profile, TALLY_META_TIME)};
}

enum {
    POSIX = 1 << MODULE_POSIX,
    MPIIO = 1 << MODULE_MPIIO,
    STDIO = 1 << MODULE_STDIO,
    DAOS = 1 << MODULE_DFS | 1 << MODULE_DAOS,
};

// clang-format off
const struct file_rule file_rules[FILE_RULE_COUNT] = {
    {"imbalance", POSIX | DAOS, weigh_imbalance, OP_READ, AT_ANY, 1,
     "shared file", "with an imbalance: one rank moves far more than its share", explain_slowest,
     "Spread the data over the ranks. Under collective MPI-IO only the aggregators move data: raise the hint cb_nodes, and on Lustre the stripe count, which sets their number."},
    {"single-stripe", POSIX, weigh_single_stripe, OP_READ, AT_ANY, 1,
     "large shared file", "with a single stripe, so on one Lustre target", explain_stripes,
     "Create it with more stripes: `lfs setstripe -c 16` on its folder, or the MPI-IO hint striping_factor."},
    {"straggler", POSIX | DAOS, weigh_straggler, OP_READ, AT_ANY, 1,
     "shared file", "with a straggler: one rank is far slower, with no more data", explain_slowest,
     "Look at that rank's node and at lock contention; collective MPI-IO avoids the latter."},
    {"small-reads", POSIX | DAOS, weigh_small_unshared, OP_READ, AT_FREQUENT, MANY,
     "small read", "", explain_transfers,
     "Read 1 MiB or more at a time, and cut it up in memory."},
    {"small-writes", POSIX | DAOS, weigh_small_unshared, OP_WRITE, AT_FREQUENT, MANY,
     "small write", "", explain_transfers,
     "Gather the data in memory, and write 1 MiB or more at a time."},
    {"small-shared-reads", POSIX | DAOS, weigh_small_shared, OP_READ, AT_FREQUENT, MANY,
     "small read", "of shared files", explain_transfers,
     "Use collective reads, or let one rank read the file and broadcast it. If they are collective already, MPI did not gather them: try the hint romio_cb_read=enable."},
    {"small-shared-writes", POSIX | DAOS, weigh_small_shared, OP_WRITE, AT_FREQUENT, MANY,
     "small write", "to shared files", explain_transfers,
     "Use collective writes, which gather the pieces, or give each rank larger ones. If they are collective already, MPI did not gather them: try the hint romio_cb_write=enable, or with Open MPI, --mca fcoll vulcan."},
    {"misaligned-file", POSIX, weigh_off_block, OP_READ, AT_TRANSFERS, 100,
     "large transfer", "off the file system's block boundaries", explain_both_ways,
     "Start transfers at multiples of the block or stripe size: H5Pset_alignment, or the hint striping_unit."},
    {"misaligned-memory", POSIX, weigh_off_word, OP_READ, AT_TRANSFERS, 100,
     "large transfer", "with a misaligned buffer", explain_both_ways,
     "Allocate the buffers with posix_memalign."},
    {"repeated-reads", POSIX | STDIO, weigh_repeated, OP_READ, AT_ONE_WAY, 1,
     "file", "read over and over", explain_repeated,
     "Keep the data in memory, or read it on one rank and broadcast it."},
    {"repeated-writes", POSIX | STDIO, weigh_repeated, OP_WRITE, AT_ONE_WAY, 1,
     "file", "written over and over", explain_repeated,
     "Keep the data in memory until it is final, or write only the part that changed."},
    {"data-sieving", POSIX, weigh_sieving, OP_WRITE, AT_ONE_WAY, 100,
     "read", "made by MPI-IO only to fill the holes in its writes", explain_sieving,
     "Let each collective write cover a range with no holes, or try the hint romio_ds_write=disable."},
    {"random-reads", POSIX, weigh_random, OP_READ, AT_FREQUENT, MANY,
     "read", "out of order", explain_transfers,
     "Sort the requests by offset, or read large blocks and shuffle in memory."},
    {"random-writes", POSIX, weigh_random, OP_WRITE, AT_FREQUENT, MANY,
     "write", "out of order", explain_transfers,
     "Sort the writes by offset, or append to a log."},
    {"metadata", POSIX | STDIO | DAOS, weigh_metadata, OP_READ, AT_METADATA, 100,
     "call", "that open, close, seek, stat or list, and move no data", explain_metadata,
     "Keep files open, stat on one rank, and spread many files over several folders."},
    {"small-files", POSIX | STDIO | DAOS, weigh_small_file, OP_READ, AT_ANY, MANY,
     "small file", "", explain_both_ways,
     "Pack them into a few large ones: tar shards, HDF5, or a database."},
    {"frequent-syncs", POSIX, weigh_syncs, OP_WRITE, AT_SYNCS, 100,
     "sync", "after little data", explain_transfers,
     "Sync once for a batch of writes, or only at checkpoints."},
    {"failed-calls", POSIX | STDIO | DAOS, weigh_failures, OP_READ, AT_FAILURES, MANY,
     "failed call", "", explain_failures,
     "`weft dump ops` gives the errors. If they are searches, shorten the search path."},
    {"unbuffered-stdio", STDIO, weigh_unbuffered, OP_WRITE, AT_FREQUENT, MANY,
     "small write", "through stdio, which it does not gather", explain_transfers,
     "Give the stream a buffer of 1 MiB with setvbuf, and flush it seldom. Standard error has none."},
    {"bulk-stdio", STDIO, weigh_stdio, OP_READ, AT_TRANSFERS, 1,
     "large file", "moved through stdio's small buffers", explain_both_ways,
     "Use POSIX or MPI-IO for bulk data, or enlarge the buffer with setvbuf."},
    {"no-mpiio", POSIX, weigh_no_mpiio, OP_WRITE, AT_FREQUENT, MANY,
     "write", "by several ranks to one file, without MPI-IO", explain_transfers,
     "Use collective MPI-IO, or HDF5 or PnetCDF over it, so that ranks do not contend for locks."},
    {"independent-reads", MPIIO, weigh_independent, OP_READ, AT_FREQUENT, MANY,
     "independent MPI-IO read", "of shared files", explain_transfers,
     "Use MPI_File_read_all or MPI_File_read_at_all; in HDF5, H5FD_MPIO_COLLECTIVE."},
    {"independent-writes", MPIIO, weigh_independent, OP_WRITE, AT_FREQUENT, MANY,
     "independent MPI-IO write", "to shared files", explain_transfers,
     "Use MPI_File_write_all or MPI_File_write_at_all; in HDF5, H5FD_MPIO_COLLECTIVE."},
    {"blocking-mpiio", MPIIO, weigh_blocking_mpiio, OP_READ, AT_TRANSFERS, MANY,
     "blocking MPI-IO call", "that other work could overlap", explain_both_ways,
     "Use MPI_File_iwrite_all and its kin, or HDF5's asynchronous connector."},
    {"blocking-daos", DAOS, weigh_blocking_daos, OP_READ, AT_TRANSFERS, MANY,
     "blocking DAOS transfer", "of under 1 MiB, each a round trip", explain_both_ways,
     "Pass an event and keep several in flight, or batch them with dfs_readx, dfs_writex or several descriptors."},
    {"late-polls", DAOS, weigh_late_polls, OP_READ, AT_ANY, 10,
     "asynchronous DAOS call", "polled late", explain_both_ways,
     "Poll the event queue while computing: DAOS makes progress only then."},
    {"wide-stripes", POSIX, weigh_wide_stripes, OP_READ, AT_ANY, 100,
     "small file", "striped over many Lustre targets", explain_stripes,
     "Give their folder one stripe, or a progressive layout: `lfs setstripe -E 64M -c 1 -E -1 -c 16`."},
    {"lock-wait", POSIX, weigh_lock_waits, OP_READ, AT_LOCKS, 1,
     "file", "whose lock was waited for", explain_locks,
     "Hold the lock for less long, lock only the range that is used, or give each process a file of its own."},
    [SOFTWARE_RULE] =
    {"software-loading", POSIX | STDIO, weigh_software, OP_READ, AT_ANY, 100,
     "module or library file", "looked for or loaded", explain_software,
     "Keep the environment on a local disk or in one image, and shorten its search paths."},
};
// clang-format on

const char *what_if_for(const struct file_rule *rule, const struct file_profile *profile)
{
    uint64_t opens = field(profile, TALLY_CALLS + OP_OPEN);
    bool is_reopened =
        opens > 2 * profile->usage->rank_count && 4 * opens >= metadata_calls(profile);
    return rule->weigh == weigh_small_unshared            ? "buffer=1M"
           : rule->weigh == weigh_syncs                   ? "no-sync"
           : rule->weigh == weigh_metadata && is_reopened ? "keep-open"
                                                          : NULL;
}
