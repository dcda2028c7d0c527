#include "cli/dump.h"

#include "base/alloc.h"
#include "cli/cycle_options.h"
#include "cli/darshan_text.h"

#include <strings.h>

enum {
    FORMAT,
    SORT,
    LIMIT,
    BY,
    FRAMES,
    TYPE,
    FILTER,
    INVOCATION = FILTER + FILTER_OPTION_COUNT,
};

static const struct dump *const dumps[] = {
    &counters_dump,  &totals_dump,      &perf_dump,   &ops_dump,        &files_dump,    &jobs_dump,
    &processes_dump, &phases_dump,      &frames_dump, &cycles_dump,     &buffers_dump,  &nodes_dump,
    &channels_dump,  &invocations_dump, &tokens_dump, &violations_dump, &transfers_dump};

static bool choose_dump(const struct arguments *arguments, const struct dump **dump,
                        struct error *error)
{
    const char *name = arguments->operands[0];
    size_t position = 0, grouping = 0;
    while (position < COUNT_OF(dumps) && strcasecmp(name, dumps[position]->name) != 0)
        position++;
    if (position == COUNT_OF(dumps))
        return fail(error, "dump: there is no table \"%s\"; `weft dump --help` lists them", name);
    if (!option_choice(arguments, BY, (const char *const[]){"file", "folder", "container", NULL},
                       &grouping, error))
        return false;
    *dump =
        (const struct dump *const[]){dumps[position], &folders_dump, &containers_dump}[grouping];
    return !arguments->values[BY] || dumps[position] == &files_dump ||
           fail(error, "dump: --by is for the table of files");
}

static bool choose_order(const struct arguments *arguments, const char *order, struct table *table,
                         struct error *error)
{
    const char *names[MAX_COLUMNS + 1] = {0};
    for (size_t i = 0; i < table->column_count; i++)
        names[i] = table->columns[i].name;
    size_t column = 0;
    while (names[column] && !(order && strcmp(names[column], order) == 0))
        column++;
    if (!option_choice(arguments, SORT, names, &column, error) ||
        !option_count(arguments, LIMIT, &table->limit, error))
        return false;
    table->sorted_by = names[column] ? &table->columns[column] : NULL;
    return table->limit || !arguments->values[LIMIT] ||
           fail(error, "--limit takes a number from 1 up");
}

/* The statistics are of whole invocations, so only the events have cycles and kinds to choose. */
static bool choose_filter(const struct arguments *arguments, struct dumping *dumping)
{
    const struct dump *dump = dumping->dump;
    for (size_t option = FILTER; option < INVOCATION + INVOCATION_OPTION_COUNT; option++) {
        bool applies =
            option >= INVOCATION ? dump->layer == LAYER_FABRIC
            : option == FILTER + 1
                ? dump->layer == LAYER_FABRIC && dump != &invocations_dump
                : dump == &cycles_dump ||
                      (option == FILTER && (dump == &tokens_dump || dump == &violations_dump));
        if (arguments->values[option] && !applies)
            return fail(&dumping->error, "dump: --%s is not for the table of %s",
                        arguments->command->options[option].name, dump->name);
    }
    return option_filter(arguments, FILTER, &dumping->filter, &dumping->error);
}

static bool choose_frames(const struct arguments *arguments, struct dumping *dumping)
{
    const struct dump *dump = dumping->dump;
    if (dump != &buffers_dump &&
        (arguments->values[TYPE] || (arguments->values[FRAMES] && dump != &frames_dump)))
        return fail(&dumping->error, "dump: --%s is not for the table of %s",
                    arguments->values[TYPE] ? "type" : "frames", dump->name);
    for (size_t i = 0; i < arguments->given_count; i++)
        if (arguments->given[i].option == TYPE &&
            !typing_add(&dumping->typing, arguments->given[i].value, &dumping->error))
            return false;
    dumping->frames.end = UINT64_MAX;
    return option_window(arguments, FRAMES, &dumping->frames, &dumping->error);
}

static void print_job(struct io_job *job, size_t number, void *context)
{
    struct dumping *dumping = context;
    dumping->job = job;
    dumping->job_number = number;
    if (dumping->has_failed)
        return;
    if (dumping->is_as_darshan)
        dumping->has_failed = !darshan_print(job, dumping->dump->darshan_parts, &dumping->error);
    else if (dumping->dump->print_job)
        dumping->dump->print_job(dumping);
}

static int run_dump(const struct arguments *arguments)
{
    struct input input;
    struct dumping dumping = {.input = &input};
    struct error *error = &dumping.error;
    if (!choose_dump(arguments, &dumping.dump, error))
        return give_up(error);
    const struct dump *dump = dumping.dump;
    struct table *table = &dumping.table;
    *table = (struct table){.columns = dump->columns, .column_count = dump->column_count};
    if (!option_table_format(arguments, FORMAT, &table->format, error) ||
        !choose_order(arguments, dump->order, table, error) ||
        !(arguments->operands[1] || fail(error, "dump: missing FILE")) ||
        !choose_filter(arguments, &dumping) || !choose_frames(arguments, &dumping) ||
        !(dump->layer == LAYER_FABRIC
              ? input_open_lazily(&input, arguments, arguments->operands + 1, error)
              : input_open(&input, arguments, arguments->operands + 1, SURVEY_QUICK, error)))
        return give_up(error);
    if (dump->layer == LAYER_FABRIC &&
        (!option_invocations(arguments, INVOCATION, &input, error) ||
         !check_nodes_exist(&dumping.filter, &input.fabric, error))) {
        input_warn_of_flaws(&input);
        return input_close(&input, give_up(error));
    }

    dumping.is_as_darshan =
        dump->darshan_parts && table->format == FORMAT_TEXT && !table->sorted_by && !table->limit;
    if (!dumping.is_as_darshan)
        table_begin(table);
    if (dump->layer == LAYER_STORAGE)
        input_survey_storage(&input, &(struct storage_visitor){print_job, dump->take_file, &dumping,
                                                               .needs_no_sums = dump->print_job});
    if (dump->print_rest)
        dump->print_rest(&dumping);
    if (!dumping.is_as_darshan)
        table_end(table);
    input_warn_of_flaws(&input);
    return input_close(&input, dumping.has_failed ? give_up(error) : EXIT_FINE);
}

const struct command dump_command = {
    .name = "dump",
    .usage = "TABLE FILE...",
    .summary = "Streams one table of recordings or other tools' files.\n"
               "\n"
               "  files       calls, bytes and time for each file and module, busiest first\n"
               "  jobs        the same for each job\n"
               "  processes   what each process ran, and where its time went\n"
               "  phases      the phases that the program marked\n"
               "  counters    Darshan's counters for each file and rank, and the heat maps\n"
               "  totals      those counters added up for each module\n"
               "  perf        bytes, time and rate for each module\n"
               "  ops         the trace of storage operations\n"
               "  frames      a row for each run of each frame, with its times and arguments\n"
               "  buffers     each frame's inputs and results, with their hash, range and NaNs\n"
               "  transfers   what was uploaded to each buffer, read back, and uploaded unchanged\n"
               "  invocations the fabric's runs, with their frames, cycles and endings\n"
               "  cycles      the fabric's events\n"
               "  nodes       each node's active, stalled and idle cycles, and its tokens\n"
               "  channels    each channel's transfers, and its stalled and starved cycles\n"
               "  tokens      the values that crossed the channels\n"
               "  violations  where a waveform breaks the rules of a handshake\n"
               "\n"
               "As text, counters, totals, perf and ops are laid out as Darshan's parsers do.",
    .example = "weft dump files run.weft --sort bytes_read --limit 10",
    .options =
        {
            [FORMAT] = TABLE_FORMAT_OPTION,
            [SORT] = {"sort", 0, "COLUMN", "largest first, or texts in order", NULL},
            [LIMIT] = {"limit", 0, "N", "only the first N rows", NULL},
            [BY] = {"by", 0, "GROUP", "add files up by folder, or by DAOS container", NULL},
            [FRAMES] = {"frames", 0, "A-B", "only these frames", NULL},
            [TYPE] = {"type", 0, "[ARG=]TYPE", "of the buffers' elements, such as bfloat16", NULL},
            [FILTER] = FILTER_OPTIONS,
            [INVOCATION] = INVOCATION_OPTIONS,
            WAVEFORM_OPTIONS,
        },
    .required_operand = "TABLE",
    .run = run_dump,
};
