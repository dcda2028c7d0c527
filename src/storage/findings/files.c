/* Holds each file's use against the rules of storage/findings/file_rules.h. */
#include "base/app/alloc.h"
#include "storage/counters/software.h"
#include "storage/findings/file_rules.h"
#include "storage/read/sites.h"
#include "storage/record/mpiio_calls.h"

#include <stdlib.h>

struct examination {
    const struct job_analysis *analysis;
    struct file_facts *facts;
    double io_share;
    struct io_case cases[FILE_RULE_COUNT];
    struct delay delays[FILE_RULE_COUNT];
    bool is_nested[FILE_RULE_COUNT]; /* then the sites are those of the calls above */
};

/* Terminals and pipes make a program wait for others, not for storage. */
static bool is_exempt(const struct file_usage *usage, const struct file_facts *facts)
{
    return usage->rank_count == 0 || is_pipe_or_terminal(usage->file) ||
           (usage->module->id == MODULE_DAOS &&
            (usage->is_nested || facts->modules >> MODULE_DFS & 1));
}

static void apply_rule(struct examination *work, size_t position,
                       const struct file_profile *profile)
{
    const struct file_rule *rule = &file_rules[position];
    const struct file_usage *usage = profile->usage;
    struct cost calls = rule->weigh(profile, rule->way);
    if (calls.count == 0 || calls.time <= 0)
        return;
    struct io_case *found = &work->cases[position];
    double cost =
        delay_add(&work->delays[position], work->analysis, usage, profile->is_under_mpiio, calls);
    found->count += calls.count;
    work->facts[usage->file->position].rules |= 1U << position;
    if (!io_case_blame(found, work->analysis, usage, cost))
        return;
    found->evidence = rule->explain(profile, rule->way);
    bool has_trace = profile->job->traced_count || profile->job->has_log_trace;
    found->what_if = has_trace ? what_if_for(rule, profile) : NULL;
    work->is_nested[position] = usage->has_nested;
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
    for (size_t i = profile.is_software ? SOFTWARE_RULE : 0; i < FILE_RULE_COUNT; i++)
        if (file_rules[i].modules >> usage->module->id & 1 &&
            !(facts->is_explained && file_rules[i].calls < AT_ANY))
            apply_rule(work, i, &profile);
}

static void note_mpiio(const struct file_usage *usage, void *facts)
{
    struct file_facts *of_file = (struct file_facts *)facts + usage->file->position;
    for (size_t way = 0; way < DIRECTIONS; way++) {
        of_file->mpiio_bytes[way] = usage->fields[TALLY_BYTES + way];
        of_file->mpiio_calls[way] = usage->fields[TALLY_CALLS + way];
        of_file->collective_calls[way] = usage->fields[TALLY_VARIANTS + MPIIO_COLL_READS - 1 + way];
    }
}

struct file_facts *gather_file_facts(const struct io_job *job)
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
    /* What a library's calls caused in a part of the run is not known. */
    for (size_t i = 0; selects_by(job->selection, BY_MOMENTS) && i < job->file_count; i++)
        facts[i].is_explained = job->files[i]->dataset;
    each_usage(job, module_with_id(MODULE_MPIIO), note_mpiio, facts);
    return facts;
}

struct wanted_files {
    const struct file_facts *facts;
    size_t rule;
};

static bool is_blamed(const struct file_site *site, const void *context)
{
    const struct wanted_files *wanted = context;
    return wanted->facts[site->file->position].rules >> wanted->rule & 1;
}

static char *site_of_rule(const struct examination *work, size_t position)
{
    enum {
        TRANSFERS = 1 << OP_READ | 1 << OP_WRITE,
        SYNCS = 1 << OP_FSYNC | 1 << OP_FDSYNC | 1 << OP_SYNC,
        SUCCESSES = (1 << OP_KIND_COUNT) - 1,
    };
    const struct file_rule *rule = &file_rules[position];
    const uint32_t kinds[] = {[AT_FREQUENT] = 1U << rule->way,
                              [AT_ONE_WAY] = 1U << rule->way,
                              [AT_TRANSFERS] = TRANSFERS,
                              [AT_METADATA] = SUCCESSES & ~(TRANSFERS | SYNCS | 1 << OP_LOCK),
                              [AT_ANY] = UINT32_MAX,
                              [AT_SYNCS] = SYNCS,
                              [AT_LOCKS] = 1U << OP_LOCK | 1U << SITE_OF_FAILURES,
                              [AT_FAILURES] = 1U << SITE_OF_FAILURES};
    return busiest_site(
        work->analysis->job,
        &(struct site_query){
            kinds[rule->calls],
            rule->calls == AT_FREQUENT && !work->is_nested[position] ? FIGURE_CALLS : FIGURE_TIME,
            false, is_blamed, .context = &(struct wanted_files){work->facts, position}});
}

void judge_files(const struct job_analysis *analysis, struct file_facts facts[], double io_time)
{
    _Static_assert(FILE_RULE_COUNT <= 8 * sizeof facts->rules, "");
    struct examination work = {analysis, facts,
                               .io_share = io_time / analysis->width / analysis->duration};
    for (const struct module *module = NULL; (module = module_after(module));)
        if (module->traits & HAS_TOTALS)
            each_usage(analysis->job, module, examine, &work);
    for (size_t i = 0; i < FILE_RULE_COUNT; i++) {
        const struct file_rule *rule = &file_rules[i];
        struct io_case *found = &work.cases[i];
        double cost = delay_end(&work.delays[i]);
        found->id = rule->id;
        found->noun = rule->noun;
        found->predicate = rule->predicate;
        found->advice = xstrdup(rule->advice);
        found->cost = found->count >= rule->least_count ? cost : 0;
        found->site = is_costly(found->cost, analysis->duration) ? site_of_rule(&work, i) : NULL;
        job_analysis_submit(analysis, *found);
    }
}
