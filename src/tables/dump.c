#include "tables/dump.h"
#include "base/app/alloc.h"

#include <strings.h>

const struct dump *const all_dumps[] = {
    &files_dump,     &folders_dump,     &containers_dump, &inodes_dump,
    &hints_dump,     &jobs_dump,        &processes_dump,  &phases_dump,
    &sites_dump,     &datasets_dump,    &counters_dump,   &totals_dump,
    &perf_dump,      &ops_dump,         &frames_dump,     &buffers_dump,
    &transfers_dump, &invocations_dump, &cycles_dump,     &nodes_dump,
    &channels_dump,  &tokens_dump,      &violations_dump, &transactions_dump,
    &buses_dump,     &mounts_dump,      &extensions_dump, &users_dump,
    &programs_dump,  &findings_dump,    &gaps_dump,       NULL};

const struct dump *dump_called(const char *name)
{
    const struct dump *const *dump = all_dumps;
    while (*dump && strcasecmp(name, (*dump)->name) != 0)
        dump++;
    return *dump;
}

bool dump_grouped(const struct dump **dump, const char *by, struct error *error)
{
    static const struct dump *const groupings[] = {
        &files_dump,  &inodes_dump,     &folders_dump, &containers_dump,
        &mounts_dump, &extensions_dump, &users_dump,   &programs_dump};
    if (*dump != &files_dump)
        return fail(error, "--by is for the table of files");
    for (size_t i = 0; i < COUNT_OF(groupings); i++) {
        size_t length = strlen(groupings[i]->name) - 1; /* less its plural's ending */
        if (strlen(by) == length && strncasecmp(by, groupings[i]->name, length) == 0) {
            *dump = groupings[i];
            return true;
        }
    }
    return fail(error,
                "--by takes file, inode, folder, container, mount, extension, user or program, "
                "not \"%s\"",
                by);
}

bool dump_has_cycles(const struct dump *dump)
{
    return dump == &cycles_dump || dump == &tokens_dump || dump == &violations_dump ||
           dump == &transactions_dump;
}

bool dump_takes_selection(const struct dump *dump, const struct selection *selection,
                          struct error *error)
{
    return !selection->criteria || dump->layer == LAYER_STORAGE ||
           fail(error, "--%s chooses storage calls, and is not for the table of %s",
                criterion_names[__builtin_ctz(selection->criteria)], dump->name);
}

struct dumping dumping_of(const struct dump *dump, struct input *input, struct row_sink rows)
{
    return (struct dumping){dump, input, rows, NO_FILTER, .frames.end = UINT64_MAX};
}

static void take_job(struct io_job *job, size_t number, void *context)
{
    struct dumping *dumping = context;
    dumping->job = job;
    dumping->job_number = number;
    if (!dumping->has_failed && !dumping->rows.is_sated && dumping->dump->list_job)
        dumping->dump->list_job(dumping);
}

bool dumping_run(struct dumping *dumping)
{
    const struct dump *dump = dumping->dump;
    bool needs_findings = dump->needs_findings || dumping->needs_findings;
    if (needs_findings)
        input_survey_fully(dumping->input);
    if (dump->layer == LAYER_STORAGE)
        input_survey_storage(dumping->input, &(struct storage_visitor){
                                                 take_job, dump->take_file, dumping,
                                                 .needs_no_sums = dump->list_job, needs_findings});
    if (dump->list_rest)
        dump->list_rest(dumping);
    return !dumping->has_failed;
}
