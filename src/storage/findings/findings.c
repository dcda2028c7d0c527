#include "storage/findings/findings.h"

#include "base/app/alloc.h"
#include "storage/counters/objects.h"
#include "storage/findings/habits.h"

#include <stdlib.h>

struct file_facts {
    const union counter_value *layout;
    uint64_t mpiio_bytes[DIRECTIONS];
    uint32_t modules; /* a bit for each that has the file */
};

struct examination {
    const struct trial *trial;
    struct file_facts *facts; /* for each of the job's files */
    double io_share;
    struct io_case cases[HABIT_COUNT];
};

static void free_texts(struct io_case *found)
{
    free(found->subject);
    free(found->evidence);
    free(found->source);
}

void trial_submit(const struct trial *trial, struct io_case found)
{
    struct io_findings *findings = trial->findings;
    if (!found.evidence || !is_costly(found.cost, trial->duration)) {
        free_texts(&found);
        return;
    }
    size_t i = 0;
    while (i < findings->count && strcmp(findings->cases[i].id, found.id) != 0)
        i++;
    struct io_case *sum =
        i < findings->count ? &findings->cases[i] : APPEND(findings->cases, findings->count);
    found.worst_cost = found.cost < trial->duration ? found.cost : trial->duration;
    found.source = xstrdup(trial->job->source);
    struct io_case before = *sum;
    if (found.worst_cost > before.worst_cost)
        *sum = found;
    free_texts(found.worst_cost > before.worst_cost ? &before : &found);
    sum->count = before.count + found.count;
    sum->cost = before.cost + found.worst_cost;
    sum->job_count = before.job_count + 1;
}

/* A job waits for the slowest rank on a file that all of them share, or that some write for all. */
static double cost_of(const struct trial *trial, const struct suspect *suspect,
                      struct charge charge)
{
    const struct file_usage *usage = suspect->usage;
    uint64_t ranks = (uint64_t)trial->job->rank_count, time = usage_time(usage);
    bool holds_all_up =
        suspect->is_shared && (usage->rank_count >= ranks || suspect->is_under_mpiio);
    if (charge.measure == OF_SLOWEST)
        return holds_all_up ? charge.time : charge.time * (double)usage->rank_count / trial->width;
    if (charge.measure == OF_CALLS && holds_all_up && usage->slowest.time > 0 &&
        usage->slowest.time < time)
        return charge.time * (double)usage->slowest.time / (double)time;
    return charge.time / trial->width;
}

/* Terminals and pipes make a program wait for others, not for storage. */
static bool is_exempt(const struct file_usage *usage, const struct file_facts *facts)
{
    return usage->rank_count == 0 || (usage->file->name && *usage->file->name == '<') ||
           (usage->module->id == MODULE_DAOS &&
            (usage->is_nested || facts->modules >> MODULE_DFS & 1));
}

static void examine(const struct file_usage *usage, void *context)
{
    struct examination *work = context;
    const struct io_job *job = work->trial->job;
    const struct file_facts *facts = &work->facts[usage->file->position];
    if (is_exempt(usage, facts))
        return;
    struct suspect suspect = {usage,
                              job,
                              facts->layout,
                              facts->modules >> MODULE_MPIIO & 1,
                              {facts->mpiio_bytes[OP_READ], facts->mpiio_bytes[OP_WRITE]},
                              job->is_parallel && usage->rank_count > 1,
                              work->io_share};
    for (size_t i = 0; i < HABIT_COUNT; i++) {
        const struct habit *habit = &habits[i];
        if (!(habit->modules >> usage->module->id & 1))
            continue;
        struct charge charge = habit->weigh(&suspect, habit->way);
        if (charge.count == 0 || charge.time <= 0)
            continue;
        struct io_case *found = &work->cases[i];
        double cost = cost_of(work->trial, &suspect, charge);
        found->count += charge.count;
        found->cost += cost;
        if (cost <= found->worst_cost)
            continue;
        struct short_text room;
        free_texts(found);
        found->worst_cost = cost;
        found->subject = xstrdup(file_label(usage->file, usage->module, &room));
        found->evidence = habit->explain(&suspect, habit->way);
    }
}

static void note_mpiio(const struct file_usage *usage, void *facts)
{
    for (size_t way = 0; way < DIRECTIONS; way++)
        ((struct file_facts *)facts)[usage->file->position].mpiio_bytes[way] =
            usage->fields[TALLY_BYTES + way];
}

static struct file_facts *gather_facts(const struct io_job *job)
{
    static const enum module_id telling[] = {MODULE_MPIIO, MODULE_DFS, MODULE_LUSTRE};
    struct file_facts *facts = xcalloc(job->file_count, sizeof *facts);
    for (size_t m = 0; m < COUNT_OF(telling); m++) {
        const struct entries *entries = &job->entries[telling[m]];
        for (size_t i = 0; i < entries->count; i++) {
            struct file_facts *of_file = &facts[entries->items[i].file->position];
            of_file->modules |= 1U << telling[m];
            if (telling[m] == MODULE_LUSTRE)
                of_file->layout = entries->items[i].data;
        }
    }
    each_usage(job, module_with_id(MODULE_MPIIO), note_mpiio, facts);
    return facts;
}

static void judge_files(const struct trial *trial, double io_time)
{
    struct examination work = {trial, gather_facts(trial->job),
                               .io_share = io_time / trial->width / trial->duration};
    for (const struct module *module = NULL; (module = module_after(module));)
        if (module->traits & HAS_TOTALS)
            each_usage(trial->job, module, examine, &work);
    for (size_t i = 0; i < HABIT_COUNT; i++) {
        struct io_case *found = &work.cases[i];
        found->id = habits[i].id;
        found->noun = habits[i].noun;
        found->predicate = habits[i].predicate;
        found->advice = habits[i].advice;
        found->cost = found->count >= habits[i].least_count ? found->cost : 0;
        trial_submit(trial, *found);
    }
    free(work.facts);
}

void io_findings_add(struct io_findings *findings, struct io_job *job,
                     const struct io_survey *survey)
{
    const struct job_summary *summary = &survey->jobs[survey->job_count - 1];
    const struct time_split *time = &summary->time;
    struct trial trial = {findings, job, survey, (double)summary->duration,
                          (double)job->rank_count};
    findings->job_count++;
    findings->whole += trial.duration;
    if (summary->duration == 0)
        return;
    if (!job->is_parallel)
        trial.width = (double)(time->io + time->cpu) / trial.duration;
    trial.width = trial.width > 1 ? trial.width : 1;
    if (is_costly((double)time->io, trial.duration)) {
        judge_files(&trial, (double)time->io);
        judge_ranks(&trial);
    }
    judge_loaders(&trial);
}

static char *word_case(const struct io_case *found, bool is_in_set)
{
    struct bytes text = {0};
    bytes_format(&text, "%s%s%s", count_text(found->count, found->noun).text,
                 *found->predicate ? " " : "", found->predicate);
    if (is_in_set)
        bytes_format(&text, ", in %s", count_text(found->job_count, "job").text);
    bytes_format(&text, ". %s%s", found->count > 1 ? "The worst is " : "It is ", found->subject);
    if (is_in_set)
        bytes_format(&text, ", in %s", found->source);
    bytes_format(&text, ": %s", found->evidence);
    require_memory(!text.failed);
    return (char *)text.data;
}

void io_findings_state(const struct io_findings *found, struct findings *findings)
{
    for (size_t i = 0; i < found->count; i++) {
        const struct io_case *one = &found->cases[i];
        findings_add_costed(
            findings,
            (struct finding){one->id, "storage", one->count, word_case(one, found->job_count > 1),
                             xstrdup(one->advice), .subject = xstrdup(one->subject)},
            one->cost, found->whole);
    }
}

void io_findings_free(struct io_findings *findings)
{
    for (size_t i = 0; i < findings->count; i++)
        free_texts(&findings->cases[i]);
    free(findings->cases);
}
