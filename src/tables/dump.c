#include "tables/dump.h"

#include <strings.h>

const struct dump *const all_dumps[] = {&files_dump,      &folders_dump,
                                        &containers_dump, &inodes_dump,
                                        &hints_dump,      &jobs_dump,
                                        &processes_dump,  &phases_dump,
                                        &sites_dump,      &datasets_dump,
                                        &counters_dump,   &totals_dump,
                                        &perf_dump,       &ops_dump,
                                        &frames_dump,     &buffers_dump,
                                        &transfers_dump,  &invocations_dump,
                                        &cycles_dump,     &nodes_dump,
                                        &channels_dump,   &tokens_dump,
                                        &violations_dump, &transactions_dump,
                                        &buses_dump,      NULL};

const struct dump *dump_called(const char *name)
{
    const struct dump *const *dump = all_dumps;
    while (*dump && strcasecmp(name, (*dump)->name) != 0)
        dump++;
    return *dump;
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
    if (dump->layer == LAYER_STORAGE)
        input_survey_storage(dumping->input,
                             &(struct storage_visitor){take_job, dump->take_file, dumping,
                                                       .needs_no_sums = dump->list_job});
    if (dump->list_rest)
        dump->list_rest(dumping);
    return !dumping->has_failed;
}
