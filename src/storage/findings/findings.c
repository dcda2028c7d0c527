#include "storage/findings/findings.h"

#include "base/app/alloc.h"
#include "storage/counters/objects.h"
#include "storage/counters/software.h"
#include "storage/findings/file_rules.h"

#include <stdlib.h>

struct file_facts {
    const union counter_value *layout;
    uint64_t mpiio_bytes[DIRECTIONS];
    uint32_t modules; /* a bit for each that has the file */
};

struct examination {
    const struct job_analysis *analysis;
    struct file_facts *facts; /* for each of the job's files */
    double io_share;
    struct io_case cases[FILE_RULE_COUNT];
};

static void free_texts(struct io_case *found)
{
    free(found->subject);
    free(found->evidence);
    free(found->source);
}

void job_analysis_submit(const struct job_analysis *analysis, struct io_case found)
{
    struct io_findings *findings = analysis->findings;
    if (!found.evidence || !is_costly(found.cost, analysis->duration)) {
        free_texts(&found);
        return;
    }
    size_t i = 0;
    while (i < findings->count && strcmp(findings->cases[i].id, found.id) != 0)
        i++;
    struct io_case *sum =
        i < findings->count ? &findings->cases[i] : APPEND(findings->cases, findings->count);
    found.worst_cost = found.cost < analysis->duration ? found.cost : analysis->duration;
    found.source = xstrdup(analysis->job->source);
    struct io_case before = *sum;
    if (found.worst_cost > before.worst_cost)
        *sum = found;
    free_texts(found.worst_cost > before.worst_cost ? &before : &found);
    sum->count = before.count + found.count;
    sum->cost = before.cost + found.worst_cost;
    sum->job_count = before.job_count + 1;
}

/* A job waits for the slowest rank on a file that all of them share, or that some write for all. */
static double cost_of(const struct job_analysis *analysis, const struct file_profile *profile,
                      struct cost cost)
{
    const struct file_usage *usage = profile->usage;
    uint64_t ranks = (uint64_t)analysis->job->rank_count, time = usage_time(usage);
    bool holds_all_up =
        profile->is_shared && (usage->rank_count >= ranks || profile->is_under_mpiio);
    if (cost.measure == OF_SLOWEST)
        return holds_all_up ? cost.time : cost.time * (double)usage->rank_count / analysis->width;
    if (cost.measure == OF_CALLS && holds_all_up && usage->slowest.time > 0 &&
        usage->slowest.time < time)
        return cost.time * (double)usage->slowest.time / (double)time;
    return cost.time / analysis->width;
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
    const struct io_job *job = work->analysis->job;
    const struct file_facts *facts = &work->facts[usage->file->position];
    if (is_exempt(usage, facts))
        return;
    struct file_profile profile = {usage,
                                   job,
                                   facts->layout,
                                   facts->modules >> MODULE_MPIIO & 1,
                                   {facts->mpiio_bytes[OP_READ], facts->mpiio_bytes[OP_WRITE]},
                                   job->is_parallel && usage->rank_count > 1,
                                   work->io_share,
                                   usage->module->id != MODULE_MPIIO &&
                                       is_software(usage->file->name ?: "")};
    for (size_t i = profile.is_software ? SOFTWARE_RULE : 0; i < FILE_RULE_COUNT; i++) {
        const struct file_rule *rule = &file_rules[i];
        if (!(rule->modules >> usage->module->id & 1))
            continue;
        struct cost calls = rule->weigh(&profile, rule->way);
        if (calls.count == 0 || calls.time <= 0)
            continue;
        struct io_case *found = &work->cases[i];
        double cost = cost_of(work->analysis, &profile, calls);
        found->count += calls.count;
        found->cost += cost;
        if (cost <= found->worst_cost)
            continue;
        struct short_text scratch;
        free_texts(found);
        found->worst_cost = cost;
        found->subject = xstrdup(file_label(usage->file, usage->module, &scratch));
        found->evidence = rule->explain(&profile, rule->way);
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

static void judge_files(const struct job_analysis *analysis, double io_time)
{
    struct examination work = {analysis, gather_facts(analysis->job),
                               .io_share = io_time / analysis->width / analysis->duration};
    for (const struct module *module = NULL; (module = module_after(module));)
        if (module->traits & HAS_TOTALS)
            each_usage(analysis->job, module, examine, &work);
    for (size_t i = 0; i < FILE_RULE_COUNT; i++) {
        struct io_case *found = &work.cases[i];
        found->id = file_rules[i].id;
        found->noun = file_rules[i].noun;
        found->predicate = file_rules[i].predicate;
        found->advice = file_rules[i].advice;
        found->cost = found->count >= file_rules[i].least_count ? found->cost : 0;
        job_analysis_submit(analysis, *found);
    }
    free(work.facts);
}

static void judge_faults(const struct job_analysis *analysis)
{
    enum {
        LEAST_FAULTS = 1000
    };
    const struct unobserved *faults = &analysis->survey->latest_unobserved;
    const struct sums *mapped = &analysis->survey->latest.mapped;
    if (faults->major_faults < LEAST_FAULTS || !mapped->of[SUM_FETCHED])
        return;
    job_analysis_submit(
        analysis,
        (struct io_case){
            "page-faults", "major page fault", "while files were mapped",
            "Read the data with large reads, or ask for it ahead with madvise(MADV_WILLNEED).",
            faults->major_faults, .cost = (double)faults->fault_time / analysis->width,
            .subject = xformat("%s", count_text(mapped->of[SUM_MAPPINGS], "mapping").text),
            .evidence = xformat("%s fetched, and at most %s blocked; `weft dump files --sort "
                                "fetched_bytes` names the files",
                                size_text(mapped->of[SUM_FETCHED]).text,
                                duration_text(faults->fault_time).text)});
}

void io_findings_add(struct io_findings *findings, struct io_job *job,
                     const struct io_survey *survey)
{
    const struct job_summary *summary = &survey->jobs[survey->job_count - 1];
    const struct time_split *time = &summary->time;
    struct job_analysis analysis = {findings, job, survey, (double)summary->duration,
                                    (double)job->rank_count};
    findings->job_count++;
    findings->whole += analysis.duration;
    if (summary->duration == 0)
        return;
    if (!job->is_parallel)
        analysis.width = (double)(time->io + time->cpu) / analysis.duration;
    analysis.width = analysis.width > 1 ? analysis.width : 1;
    if (is_costly((double)time->io, analysis.duration)) {
        judge_files(&analysis, (double)time->io);
        judge_ranks(&analysis);
    }
    judge_loaders(&analysis);
    judge_faults(&analysis);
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
