/* Ranks wait for one another, so a parallel job takes as long as its slowest rank. Other processes
 * are taken to share the work, as far as they ran side by side. */
#include "storage/findings/delay.h"

#include "base/app/alloc.h"

static void add_to_rank(struct delay *delay, int64_t rank, double time)
{
    double *sum = idmap_get(&delay->by_rank, (uint64_t)rank);
    if (!sum)
        require_memory(
            idmap_put(&delay->by_rank, (uint64_t)rank, sum = pool_take(&delay->pool, sizeof *sum)));
    *sum += time;
    delay->greatest = *sum > delay->greatest ? *sum : delay->greatest;
}

double delay_add(struct delay *delay, const struct job_analysis *analysis,
                 const struct file_usage *usage, bool is_for_all, struct cost cost)
{
    const struct io_job *job = analysis->job;
    uint64_t time = usage_time(usage);
    if (usage->fields[TALLY_BYTES + OP_READ] > usage->fields[TALLY_BYTES + OP_WRITE])
        cost.time *= analysis->consumers.exposure;
    double mean =
        cost.time * (cost.measure == OF_SLOWEST ? (double)usage->rank_count : 1) / analysis->width;
    double slowest = cost.measure == OF_SLOWEST || usage->rank_count == 1 ? cost.time
                     : usage->slowest.time > 0 && usage->slowest.time < time
                         ? cost.time * (double)usage->slowest.time / (double)time
                         : cost.time / (double)usage->rank_count;
    /* A rank's workers do not wait for one another. */
    if (!job->is_parallel || cost.measure == OF_MEAN || analysis->consumers.count > 0) {
        delay->mean += mean;
        return mean;
    }
    if (usage->rank_count > 1 && (is_for_all || usage->rank_count >= (uint64_t)job->rank_count)) {
        delay->of_all += slowest;
    } else {
        delay->mean += mean;
        add_to_rank(delay, usage->slowest.rank, slowest);
    }
    return slowest;
}

double delay_end(struct delay *delay)
{
    idmap_free(&delay->by_rank);
    pool_free(&delay->pool);
    return delay->of_all + (delay->greatest > delay->mean ? delay->greatest : delay->mean);
}
