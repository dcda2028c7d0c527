#include "storage/findings/findings.h"

#include "base/app/alloc.h"
#include "storage/counters/objects.h"
#include "storage/counters/software.h"
#include "storage/read/sites.h"
#include "store/read/stream.h"

#include <stdlib.h>

static void free_texts(struct io_case *found)
{
    char **texts[] = {&found->advice, &found->subject, &found->evidence, &found->source,
                      &found->site};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        free(*texts[i]);
        *texts[i] = NULL;
    }
}

bool io_case_blame(struct io_case *found, const struct job_analysis *analysis,
                   const struct file_usage *usage, double cost)
{
    uint64_t key = blame_key(number_of_job(analysis), usage->module, usage->file);
    if (found->file_count == 0 || found->files[found->file_count - 1] != key)
        *APPEND(found->files, found->file_count) = key;
    if (cost <= found->worst_cost)
        return false;
    struct short_text scratch;
    free_texts(found);
    found->worst_cost = cost;
    found->worst_file = key;
    found->subject = xstrdup(file_label(usage->file, usage->module, &scratch));
    return true;
}

void job_analysis_submit(const struct job_analysis *analysis, struct io_case found)
{
    struct io_findings *findings = analysis->findings;
    if (!found.evidence || !is_costly(found.cost, analysis->duration)) {
        free_texts(&found);
        free(found.files);
        return;
    }
    size_t i = 0;
    while (i < findings->count && strcmp(findings->cases[i].id, found.id) != 0)
        i++;
    struct io_case *sum =
        i < findings->count ? &findings->cases[i] : APPEND(findings->cases, findings->count);
    found.worst_cost = found.cost < analysis->duration ? found.cost : analysis->duration;
    found.source = xstrdup(analysis->job->source);
    found.job = number_of_job(analysis);
    for (size_t k = 0; k < found.file_count; k++)
        *APPEND(sum->files, sum->file_count) = found.files[k];
    free(found.files);
    struct io_case before = *sum;
    if (found.worst_cost > before.worst_cost)
        *sum = found;
    free_texts(found.worst_cost > before.worst_cost ? &before : &found);
    findings->greatest =
        found.worst_cost > findings->greatest ? found.worst_cost : findings->greatest;
    sum->count = before.count + found.count;
    sum->cost = before.cost + found.worst_cost;
    sum->job_count = before.job_count + 1;
    sum->files = before.files;
    sum->file_count = before.file_count;
}

static bool is_mapped_data(const struct file_site *site, const void *unused)
{
    (void)unused;
    return !is_software(site->file->name ?: "");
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
            xstrdup(
                "Read the data with large reads, or ask for it ahead with madvise(MADV_WILLNEED)."),
            faults->major_faults, .cost = (double)faults->fault_time / analysis->width,
            .subject =
                xformat("the data in %s", count_text(mapped->of[SUM_MAPPINGS], "mapping").text),
            .site = busiest_site(analysis->job, &(struct site_query){1 << OP_MMAP, FIGURE_CALLS,
                                                                     .is_wanted = is_mapped_data}),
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
    struct job_analysis analysis = {findings, job, survey, (double)summary->chosen_time,
                                    .width = (double)(job->rank_count - job->ranks_left_out)};
    findings->greatest = 0;
    findings->job_count++;
    findings->whole += analysis.duration;
    if (selects_by(job->selection, 1 << BY_MODULE))
        messages_add(&job->left_out, "findings on storage, which weigh all modules together");
    if (summary->chosen_time == 0 || selects_by(job->selection, 1 << BY_MODULE))
        return;
    if (!job->is_parallel)
        analysis.width = (double)(time->io + time->cpu) / analysis.duration;
    analysis.width = analysis.width > 1 ? analysis.width : 1;
    consumers_find(&analysis.consumers, job, survey);
    struct file_facts *facts = gather_file_facts(job);
    judge_datasets(&analysis, facts);
    judge_upkeep(&analysis, facts);
    if (is_costly((double)time->io, analysis.duration)) {
        judge_files(&analysis, facts, (double)time->io);
        judge_ranks(&analysis);
    }
    /* Waits and faults are known only for whole processes. */
    if (!selects_by(job->selection, BY_PATHS | BY_MOMENTS))
        judge_loaders(&analysis);
    if (!job->is_narrowed)
        judge_faults(&analysis);
    free(facts);
    consumers_free(&analysis.consumers);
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

static char *word_advice(const struct io_case *found)
{
    if (!found->what_if)
        return xstrdup(found->advice);
    struct bytes command = {0};
    bytes_format(&command, "weft replay");
    append_shell_word(&command, found->source);
    require_memory(!command.failed);
    char *advice = xformat("%s `%s --storage FOLDER --what-if %s` shows what that would save.",
                           found->advice, (char *)command.data, found->what_if);
    bytes_free(&command);
    return advice;
}

void io_findings_state(const struct io_findings *found, struct findings *findings)
{
    for (size_t i = 0; i < found->count; i++) {
        const struct io_case *one = &found->cases[i];
        findings_add_costed(findings,
                            (struct finding){one->id, "storage", one->count,
                                             word_case(one, found->job_count > 1), word_advice(one),
                                             .subject = xstrdup(one->subject),
                                             .site = one->site ? xstrdup(one->site) : NULL},
                            one->cost, found->whole);
    }
}

void io_findings_free(struct io_findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        free_texts(&findings->cases[i]);
        free(findings->cases[i].files);
    }
    free(findings->cases);
}
