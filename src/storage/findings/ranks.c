/* Ranks that each have files of their own, and of which some hold the others up. */
#include "base/app/alloc.h"
#include "base/range.h"
#include "storage/counters/lustre.h"
#include "storage/counters/objects.h"
#include "storage/counters/usage.h"
#include "storage/findings/findings.h"
#include "storage/read/sites.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    LEAST_TARGETS = 4,
    LEAST_FILE_BYTES = 16 << 20, /* below this, a rate says little about the target */
    SLOWNESS = 3,
};

struct target {
    int64_t id;
    uint64_t files, bytes, time, longest;
    const struct job_file *slowest;
};

struct weighing {
    struct idmap layouts, targets, loads; /* by file, target and rank */
    struct pool pool;
};

static void *entry_for(struct weighing *work, struct idmap *map, uint64_t key, size_t size)
{
    void *entry = idmap_get(map, key);
    if (!entry)
        require_memory(idmap_put(map, key, entry = pool_take(&work->pool, size)));
    return entry;
}

static void weigh_file(const struct file_usage *usage, void *context)
{
    struct weighing *work = context;
    if (usage->rank_count != 1 || is_pipe_or_terminal(usage->file) || usage->is_nested)
        return;
    struct rank_load *load =
        entry_for(work, &work->loads, (uint64_t)usage->slowest.rank, sizeof *load);
    *load = (struct rank_load){usage->slowest.rank, load->time + usage->slowest.time,
                               load->bytes + usage->slowest.bytes};
    const union counter_value *layout = idmap_get(&work->layouts, usage->file->id);
    int64_t id = layout ? lustre_only_target(layout) : -1;
    if (id < 0 || usage->slowest.bytes < LEAST_FILE_BYTES)
        return;
    struct target *target = entry_for(work, &work->targets, (uint64_t)id, sizeof *target);
    uint64_t time = both_ways(usage, TALLY_TIME);
    *target = (struct target){id,
                              target->files + 1,
                              target->bytes + usage->slowest.bytes,
                              target->time + time,
                              max_u64(target->longest, time),
                              time >= target->longest ? usage->file : target->slowest};
}

static double rate_of(const struct target *target)
{
    return 1e9 * (double)target->bytes / (double)max_u64(target->time, 1);
}

static int slowest_first(const void *left, const void *right)
{
    const struct target *a = left, *b = right;
    return rate_of(a) != rate_of(b) ? (rate_of(a) > rate_of(b)) - (rate_of(a) < rate_of(b))
                                    : (a->id > b->id) - (a->id < b->id);
}

/* Returns whether a target is to blame. */
static bool judge_targets(const struct job_analysis *analysis, const struct idmap *by_id)
{
    if (by_id->count < LEAST_TARGETS)
        return false;
    struct target *targets = xcalloc(by_id->count, sizeof *targets);
    for (size_t i = 0, position = 0; i < by_id->count; i++)
        targets[i] = *(struct target *)idmap_next(by_id, &position);
    qsort(targets, by_id->count, sizeof *targets, slowest_first);
    double usual = rate_of(&targets[by_id->count / 2]);
    size_t count = 0;
    while (SLOWNESS * rate_of(&targets[count]) < usual)
        count++;
    double cost = count ? (double)targets->longest * (1 - rate_of(targets) / usual) : 0;
    struct short_text scratch;
    job_analysis_submit(
        analysis,
        (struct io_case){
            "slow-target", "Lustre target", "far slower than the others",
            xstrdup(
                "Tell the site's administrators, and avoid it meanwhile with `lfs setstripe -o`."),
            count, .cost = cost,
            .site = busiest_site(analysis->job, &(struct site_query){UINT32_MAX, FIGURE_TIME, false,
                                                                     site_is_on_file,
                                                                     .context = targets->slowest}),
            .subject = xformat("OST %" PRId64, targets->id),
            .worst_file =
                blame_key(number_of_job(analysis), module_with_id(MODULE_POSIX), targets->slowest),
            .evidence = xformat(
                "%s/s for each of its %s, against %s/s on the median of %s; %s took %s",
                size_text(u64_of(rate_of(targets))).text, count_text(targets->files, "file").text,
                size_text(u64_of(usual)).text, count_text(by_id->count, "target").text,
                file_label(targets->slowest, module_with_id(MODULE_POSIX), &scratch),
                duration_text(targets->longest).text)});
    free(targets);
    return is_costly(cost, analysis->duration);
}

static bool is_of_rank(const struct file_site *site, const void *rank)
{
    return site->rank == *(const int64_t *)rank;
}

static void judge_loads(const struct job_analysis *analysis, const struct idmap *loads)
{
    struct rank_load slowest = {0}, sum = {0};
    size_t position = 0;
    for (const struct rank_load *load; (load = idmap_next(loads, &position));) {
        sum.time += load->time;
        sum.bytes += load->bytes;
        if (load->time > slowest.time || (load->time == slowest.time && load->rank < slowest.rank))
            slowest = *load;
    }
    uint64_t ranks = (uint64_t)analysis->job->rank_count, mean = sum.time / ranks;
    if (slowest.time < 2 * mean)
        return;
    bool has_more = 2 * slowest.bytes >= 3 * (sum.bytes / ranks);
    job_analysis_submit(
        analysis,
        (struct io_case){
            has_more ? "rank-imbalance" : "slow-rank", "rank",
            has_more ? "with far more than its share of the I/O" : "far slower than the others",
            xstrdup(has_more
                        ? "Spread the files over the ranks, or have all ranks write one together."
                        : "Look at that rank's node, and at where its files lie."),
            1, .cost = (double)(slowest.time - mean),
            .site = busiest_site(analysis->job,
                                 &(struct site_query){UINT32_MAX, FIGURE_TIME, false, is_of_rank,
                                                      .context = &slowest.rank}),
            .subject = xformat("rank %" PRId64, slowest.rank),
            .rank_plus_one = (uint64_t)slowest.rank + 1,
            .evidence = xformat("%s in %s on files of its own, and the mean of %s is %s in %s",
                                size_text(slowest.bytes).text, duration_text(slowest.time).text,
                                count_text(ranks, "rank").text, size_text(sum.bytes / ranks).text,
                                duration_text(mean).text)});
}

void judge_ranks(const struct job_analysis *analysis)
{
    static const enum module_id weighed[] = {MODULE_POSIX, MODULE_STDIO, MODULE_DFS};
    const struct io_job *job = analysis->job;
    if (!job->is_parallel)
        return;
    struct weighing work = {0};
    const struct entries *layouts = &job->entries[MODULE_LUSTRE];
    for (size_t i = 0; i < layouts->count; i++)
        require_memory(
            idmap_put(&work.layouts, layouts->items[i].file->id, layouts->items[i].data));
    for (size_t i = 0; i < COUNT_OF(weighed); i++)
        each_usage(job, module_with_id(weighed[i]), weigh_file, &work);
    if (!judge_targets(analysis, &work.targets))
        judge_loads(analysis, &work.loads);
    idmap_free(&work.layouts);
    idmap_free(&work.targets);
    idmap_free(&work.loads);
    pool_free(&work.pool);
}
