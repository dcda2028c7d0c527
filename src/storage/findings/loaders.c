/* Data loaders that keep a training step waiting: by the program's marks if it has them, and
 * otherwise by the waits that the probe measured. */
#include "base/app/alloc.h"
#include "base/range.h"
#include "storage/counters/software.h"
#include "storage/findings/findings.h"
#include "storage/read/phases.h"
#include "storage/read/sites.h"
#include "store/read/stream.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    LEAST_STEPS = 10,
    SLOW_START_NS = 200000000,
};

#define ID "data-loader"
#define ADVICE                                                                                     \
    "Add workers and prefetching, pack small files into shards, or stage the data on a local "     \
    "disk."

/* The marks of one thread. */
struct stepper {
    int64_t rank;
    uint64_t loads, load_time, steps, step_time, step_io;
    char load_name[64], step_name[64];
};

struct steppers {
    bool is_foreign;
    struct idmap by_thread;
    struct pool pool;
};

static bool mentions(const char *name, const char *const words[])
{
    while (*words && !strcasestr(name, *words))
        words++;
    return *words;
}

static void take_phase(const struct phase *phase, void *context)
{
    struct steppers *steppers = context;
    /* DFTracer has a phase for each function, and only these for the two halves of a loop. */
    const char *ending = strrchr(phase->name, '.') ?: "";
    bool is_load =
        steppers->is_foreign
            ? strcmp(ending, ".iter") == 0
            : mentions(phase->name, (const char *const[]){"load", "fetch", "data", NULL});
    bool is_step =
        steppers->is_foreign
            ? strcmp(ending, ".yield") == 0 || strcmp(ending, ".block") == 0
            : mentions(phase->name, (const char *const[]){"step", "batch", "iter", NULL});
    if (!is_load && !is_step)
        return;
    uint64_t key = (uint64_t)phase->rank << 32 ^ phase->thread;
    struct stepper *of = idmap_get(&steppers->by_thread, key);
    if (!of)
        require_memory(
            idmap_put(&steppers->by_thread, key, of = pool_take(&steppers->pool, sizeof *of)));
    of->rank = phase->rank;
    if ((is_load ? of->loads++ : of->steps++) == 0)
        snprintf(is_load ? of->load_name : of->step_name, sizeof of->load_name, "%s", phase->name);
    *(is_load ? &of->load_time : &of->step_time) += phase->duration;
    if (!is_load && phase->own[PROGRESS_BYTES + OP_READ] > phase->own[PROGRESS_BYTES + OP_WRITE])
        of->step_io += min_u64(phase->own[PROGRESS_TIME], phase->duration);
}

/* A thread that only loads is a worker, and waits for nobody. The I/O within a step is that of its
 * whole process, so it counts only where no other thread is marked as loading. */
static uint64_t waiting_time(const struct stepper *of, bool is_alone)
{
    if (of->steps < LEAST_STEPS)
        return 0;
    uint64_t time = of->loads >= LEAST_STEPS ? of->load_time : is_alone ? of->step_io : 0;
    return 5 * time >= of->step_time ? time : 0;
}

static bool reads_data(const struct file_site *site, const void *unused)
{
    (void)unused;
    return !is_pipe_or_terminal(site->file) && !is_software(site->file->name ?: "");
}

/* Its site is where the data is read. Where another finding accounts for most of the wait, that one
 * is the cause, and comes first. */
static void submit(const struct job_analysis *analysis, struct io_case found)
{
    double greatest = analysis->findings->greatest;
    found.id = ID;
    found.advice = xstrdup(ADVICE);
    found.cost = greatest < found.cost && 2 * greatest > found.cost ? greatest : found.cost;
    if (is_costly(found.cost, analysis->duration))
        found.site =
            busiest_site(analysis->job, &(struct site_query){1 << OP_READ | 1 << OP_MMAP,
                                                             FIGURE_TIME, .is_wanted = reads_data});
    job_analysis_submit(analysis, found);
}

/* Returns whether the program marks its steps. */
static bool judge_marks(const struct job_analysis *analysis)
{
    struct steppers steppers = {.is_foreign = analysis->job->capture->is_foreign};
    each_phase(analysis->job, PHASES_ALONE, take_phase, &steppers);
    struct stepper worst = {0};
    uint64_t longest = 0;
    size_t position = 0, loaders = 0;
    bool has_loads = false;
    for (const struct stepper *of; (of = idmap_next(&steppers.by_thread, &position));) {
        loaders += of->steps == 0;
        has_loads |= of->steps >= LEAST_STEPS && of->loads >= LEAST_STEPS;
    }
    position = 0;
    for (const struct stepper *of; (of = idmap_next(&steppers.by_thread, &position));)
        if (waiting_time(of, loaders == 0) > longest)
            longest = waiting_time(of, loaders == 0), worst = *of;
    if (longest)
        submit(analysis,
               (struct io_case){
                   .noun = "training step",
                   "kept waiting for data",
                   .count = worst.steps,
                   .cost = (double)longest,
                   .subject = xformat("rank %" PRId64, worst.rank),
                   .rank_plus_one = (uint64_t)worst.rank + 1,
                   .evidence =
                       xformat("%s %s \"%s\", and %s in all the steps", duration_text(longest).text,
                               has_loads ? "in phases such as" : "of reading in steps such as",
                               has_loads ? worst.load_name : worst.step_name,
                               duration_text(worst.step_time).text)});
    idmap_free(&steppers.by_thread);
    pool_free(&steppers.pool);
    return has_loads || longest;
}

/* Any program waits for the workers that it hands its work to. That is a loader's fault only if
 * they spend their time reading, or if it has work of its own that it cannot get on with. Threads
 * are mostly there to compute, as Dask's are, so for them only the former counts. */
static uint64_t time_lost(const struct consumer *consumer)
{
    uint64_t waited = consumer->waited - consumer->start_up;
    bool is_reading = 2 * consumer->read_time >= consumer->busy_time ||
                      2 * elapsed_in_reading(consumer) >= waited;
    bool is_stepping = consumer->workers > 0 && consumer->waits >= LEAST_STEPS &&
                       5 * consumer->own_work >= waited && 4 * consumer->reads >= consumer->waits;
    return 5 * waited < consumer->life ? 0
           : is_stepping               ? waited
           : is_reading                ? min_u64(waited, 2 * elapsed_in_reading(consumer))
                                       : 0;
}

/* Its queues are made anew along with its workers. */
static bool is_shared_memory_of(const struct file_site *site, const void *process)
{
    return site->process == ((const struct process *)process)->position &&
           strncmp(site->file->name ?: "", "/dev/shm/", strlen("/dev/shm/")) == 0;
}

/* All starts but the first could be spared. A worker that takes this long is importing. */
static void judge_restarts(const struct job_analysis *analysis, const struct consumer *consumer)
{
    uint64_t once = consumer->start_up / max_u64(consumer->generations, 1);
    if (consumer->generations < 2 || once < SLOW_START_NS ||
        consumer->waits < LEAST_STEPS * consumer->generations)
        return;
    job_analysis_submit(
        analysis,
        (struct io_case){
            "worker-restarts", "start", "of a process's workers",
            xstrdup("Keep the workers from one epoch to the next: in PyTorch, "
                    "persistent_workers=True."),
            consumer->generations, .cost = (double)(consumer->start_up - once),
            .subject = xstrdup(stream_name(consumer->process->last).text),
            .rank_plus_one = consumer->process->rank + 1,
            .evidence = xformat("each kept it waiting for up to %s", duration_text(once).text),
            .site =
                busiest_site(analysis->job, &(struct site_query){UINT32_MAX, FIGURE_CALLS, false,
                                                                 is_shared_memory_of,
                                                                 .context = consumer->process})});
}

static void judge_workers(const struct job_analysis *analysis)
{
    const struct consumer *worst = NULL;
    uint64_t count = 0;
    for (size_t i = 0; i < analysis->consumers.count; i++) {
        const struct consumer *consumer = &analysis->consumers.items[i];
        judge_restarts(analysis, consumer);
        count += time_lost(consumer) > 0;
        worst = time_lost(consumer) > (worst ? time_lost(worst) : 0) ? consumer : worst;
    }
    if (!worst)
        return;
    submit(analysis,
           (struct io_case){
               .noun = "process",
               "kept waiting by workers that read its data",
               .count = count,
               .cost = (double)time_lost(worst),
               .subject = xstrdup(stream_name(worst->process->last).text),
               .rank_plus_one = worst->process->rank + 1,
               .evidence = xformat(
                   "it waited for %s of its %s, while %s spent %s on %s of %s in all",
                   duration_text(worst->waited).text, duration_text(worst->life).text,
                   worst->workers ? count_text(worst->workers, "worker").text : "its other threads",
                   duration_text(worst->read_time).text, count_text(worst->reads, "read").text,
                   size_text(worst->bytes).text)});
}

void judge_loaders(const struct job_analysis *analysis)
{
    if (analysis->job->capture && !judge_marks(analysis))
        judge_workers(analysis);
}
