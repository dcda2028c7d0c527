/* Data loaders that keep a training step waiting: by the program's marks if it has them, and
 * otherwise by what its processes spend their time on. */
#include "base/app/alloc.h"
#include "base/range.h"
#include "storage/findings/findings.h"
#include "storage/read/capture.h"
#include "storage/read/phases.h"
#include "store/format/note_keys.h"
#include "store/read/stream.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    LEAST_STEPS = 10,
    LEAST_WORKER_READS = 100,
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
    bool is_load = mentions(phase->name, (const char *const[]){"load", "fetch", "data", NULL});
    if (!is_load && !mentions(phase->name, (const char *const[]){"step", "batch", "iter", NULL}))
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
    if (!is_load &&
        phase->progress[PROGRESS_BYTES + OP_READ] > phase->progress[PROGRESS_BYTES + OP_WRITE])
        of->step_io += min_u64(phase->progress[PROGRESS_TIME], phase->duration);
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

/* Returns whether the program marks its steps. */
static bool judge_marks(const struct job_analysis *analysis)
{
    struct steppers steppers = {0};
    each_phase(analysis->job, take_phase, &steppers);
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
        job_analysis_submit(
            analysis, (struct io_case){
                          ID, "training step", "kept waiting for data", ADVICE, worst.steps,
                          .cost = (double)longest, .subject = xformat("rank %" PRId64, worst.rank),
                          .evidence = xformat(
                              "%s %s \"%s\", and %s in all the steps", duration_text(longest).text,
                              has_loads ? "in phases such as" : "of reading in steps such as",
                              has_loads ? worst.load_name : worst.step_name,
                              duration_text(worst.step_time).text)});
    idmap_free(&steppers.by_thread);
    pool_free(&steppers.pool);
    return has_loads || longest;
}

/* The children of one process that spend most of their lives reading. */
struct worker_group {
    uint64_t workers, io_time, life, reads, bytes;
};

static bool is_fork_of(const struct process *child, const struct process *parent)
{
    char *commands[] = {stream_command(child->last), stream_command(parent->last)};
    bool is_same = strcmp(commands[0], commands[1]) == 0 || strstr(commands[0], "multiprocessing");
    free(commands[0]);
    free(commands[1]);
    return is_same;
}

/* Ranks on different nodes may have the same process ids. */
static uint64_t pid_key(const struct process *process, const char *note)
{
    return process->first->rank << 32 | stream_number(process->first, note);
}

static void enlist(const struct job_analysis *analysis, const struct idmap *by_pid,
                   struct worker_group worker_groups[], size_t position)
{
    const struct process *process = analysis->job->capture->processes[position];
    const struct process *parent = idmap_get(by_pid, pid_key(process, NOTE_PARENT));
    const uint64_t *sums = analysis->survey->latest.by_process[position].of;
    uint64_t life;
    if (!parent || sums[SUM_TRANSFERS + OP_READ] < LEAST_WORKER_READS ||
        sums[SUM_BYTES + OP_READ] < 10 * sums[SUM_BYTES + OP_WRITE] ||
        !process_duration(process, &life) || 2 * sums[SUM_TIME] < life ||
        !is_fork_of(process, parent))
        return;
    struct worker_group *worker_group = &worker_groups[parent->position];
    *worker_group = (struct worker_group){
        worker_group->workers + 1, worker_group->io_time + sums[SUM_TIME],
        worker_group->life + life, worker_group->reads + sums[SUM_TRANSFERS + OP_READ],
        worker_group->bytes + sums[SUM_BYTES + OP_READ]};
}

static void judge_workers(const struct job_analysis *analysis)
{
    const struct process **processes = analysis->job->capture->processes;
    size_t count = analysis->job->capture->process_count;
    struct worker_group *worker_groups = xcalloc(count, sizeof *worker_groups);
    struct idmap by_pid = {0};
    for (size_t position = 0; position < count; position++) {
        enlist(analysis, &by_pid, worker_groups, position);
        require_memory(idmap_put(&by_pid, pid_key(processes[position], NOTE_PID),
                                 (void *)processes[position]));
    }
    struct io_case worst = {ID, "process", "kept waiting by workers that read its data", ADVICE,
                            .count = 0};
    for (size_t position = 0; position < count; position++) {
        const struct worker_group *worker_group = &worker_groups[position];
        struct time_split time = process_time_split(
            processes[position], analysis->survey->latest.by_process[position].of[SUM_TIME]);
        double cost = (double)min_u64(time.waiting, worker_group->io_time);
        if (worker_group->workers == 0 || 2 * time.waiting < time.whole)
            continue;
        worst.count++;
        if (cost <= worst.cost)
            continue;
        free(worst.subject);
        free(worst.evidence);
        worst.cost = cost;
        worst.subject = xstrdup(stream_name(processes[position]->last).text);
        worst.evidence = xformat(
            "it waited for %s of its %s, while %s spent %.0f%% of their time on %s of %s in all",
            duration_text(time.waiting).text, duration_text(time.whole).text,
            count_text(worker_group->workers, "worker").text,
            100 * (double)min_u64(worker_group->io_time, worker_group->life) /
                (double)max_u64(worker_group->life, 1),
            count_text(worker_group->reads, "read").text, size_text(worker_group->bytes).text);
    }
    job_analysis_submit(analysis, worst);
    idmap_free(&by_pid);
    free(worker_groups);
}

void judge_loaders(const struct job_analysis *analysis)
{
    if (analysis->job->capture && !judge_marks(analysis))
        judge_workers(analysis);
}
