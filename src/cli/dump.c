#include "tables/dump.h"
#include "cli/common/cycle_options.h"
#include "cli/common/input.h"
#include "cli/convert/darshan_text.h"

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

static bool choose_dump(const struct arguments *arguments, const struct dump **dump,
                        struct error *error)
{
    const char *by = arguments->values[BY];
    struct selection selection;
    if (!(*dump = dump_called(arguments->operands[0])))
        return fail(error, "dump: there is no table \"%s\"; `weft dump --help` lists them",
                    arguments->operands[0]);
    if (!option_selection(arguments, &selection, error))
        return false;
    bool is_chosen =
        (!by || dump_grouped(dump, by, error)) && dump_takes_selection(*dump, &selection, error);
    selection_free(&selection);
    return is_chosen || fail_in(error, "dump");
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
        bool applies = option >= INVOCATION ? dump->layer == LAYER_FABRIC
                       : option == FILTER + 1
                           ? dump->layer == LAYER_FABRIC && dump != &invocations_dump &&
                                 dump != &buses_dump && dump != &transactions_dump
                           : dump == &cycles_dump || (option == FILTER && dump_has_cycles(dump));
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
    return option_window(arguments, FRAMES, &dumping->frames, &dumping->error);
}

static bool print_row(const struct cell cells[], void *table)
{
    table_print_row(table, cells);
    return table_wants_more(table);
}

/* As plain text, these tables are laid out as by Darshan's parsers. */
static unsigned darshan_part_of(const struct dump *dump, const struct table *table)
{
    if (table->format != FORMAT_TEXT || table->sorted_by || table->limit)
        return 0;
    return dump == &counters_dump ? PART_RECORDS
           : dump == &totals_dump ? PART_TOTALS
           : dump == &perf_dump   ? PART_PERFORMANCE
           : dump == &ops_dump    ? PART_TRACE
                                  : 0;
}

static bool print_table(const struct arguments *arguments, struct dumping *dumping,
                        struct table *table)
{
    const struct dump *dump = dumping->dump;
    struct input *input = dumping->input;
    struct error *error = &dumping->error;
    if (dump->layer == LAYER_FABRIC &&
        (!option_invocations(arguments, INVOCATION, input, error) ||
         !check_nodes_exist(&dumping->filter, &input->fabric, error)))
        return false;
    if (darshan_part_of(dump, table))
        return darshan_print_input(input, darshan_part_of(dump, table), error);
    if (dump->layer == LAYER_ACCELERATOR && !input_require_frames(input, error))
        complain("%s", error->text);
    table_begin(table);
    bool is_whole = dumping_run(dumping);
    table_end(table);
    return is_whole;
}

static int run_dump(const struct arguments *arguments)
{
    struct input input;
    struct table table;
    struct dumping dumping =
        dumping_of(NULL, &input, (struct row_sink){print_row, .context = &table});
    struct error *error = &dumping.error;
    if (!choose_dump(arguments, &dumping.dump, error))
        return give_up(error);
    const struct dump *dump = dumping.dump;
    table = (struct table){.columns = dump->columns, .column_count = dump->column_count};
    if (!option_table_format(arguments, FORMAT, &table.format, error) ||
        !choose_order(arguments, dump->order, &table, error) ||
        !(arguments->operands[1] || fail(error, "dump: missing FILE")) ||
        !choose_filter(arguments, &dumping) || !choose_frames(arguments, &dumping) ||
        !(dump->layer == LAYER_FABRIC
              ? input_open_lazily(&input, arguments, arguments->operands + 1, error)
              : input_open(&input, arguments, arguments->operands + 1, SURVEY_QUICK, error)))
        return give_up(error);
    bool is_printed = print_table(arguments, &dumping, &table);
    if (dump != &gaps_dump)
        input_warn_of_flaws(&input);
    return input_close(&input, is_printed ? EXIT_FINE : give_up(error));
}

const struct command dump_command = {
    .name = "dump",
    .usage = "TABLE FILE...",
    .summary =
        "Streams one table of recordings or other tools' files.\n"
        "\n"
        "  files       calls, bytes and time for each file and module, busiest first\n"
        "  jobs        the same for each job; also folders, inodes, mounts, extensions,\n"
        "              users, programs, and DAOS's containers\n"
        "  findings    what `weft info` finds, with its cost and advice\n"
        "  gaps        what is damaged, could not be recorded, or is left out\n"
        "  processes   what each process ran, and where its time went\n"
        "  phases      the phases that the program marked\n"
        "  sites       the lines of code that made the calls, for each file\n"
        "  datasets    HDF5's datasets and netCDF's variables, and what each caused beneath\n"
        "  counters    Darshan's counters for each file and rank, and the heat maps\n"
        "  totals      those counters added up for each module\n"
        "  perf        bytes, time and rate for each module\n"
        "  ops         the trace of storage operations\n"
        "  hints       the hints that MPI-IO was given, and those that it used\n"
        "  frames      a row for each run of each frame, with its times and arguments\n"
        "  buffers     each frame's inputs and results, with their hash, range and NaNs\n"
        "  transfers   what was uploaded to each buffer, read back, and uploaded unchanged\n"
        "  invocations the fabric's runs, with their frames, cycles and endings\n"
        "  cycles      the fabric's events\n"
        "  nodes       each node's active, stalled and idle cycles, and its tokens\n"
        "  channels    each channel's transfers, and its stalled and starved cycles\n"
        "  tokens      the values that crossed the channels\n"
        "  violations  where a waveform breaks the rules of a handshake\n"
        "  buses       each bus's bandwidth, requests outstanding, and latencies\n"
        "  transactions each request on a bus, with its answer\n"
        "\n"
        "As text, counters, totals, perf and ops are laid out as Darshan's parsers do.",
    .example = "weft dump files run.weft --sort bytes_read --limit 10",
    .options =
        {
            [FORMAT] = TABLE_FORMAT_OPTION,
            [SORT] = {"sort", 0, "COLUMN", "largest first, or texts in order", NULL},
            [LIMIT] = {"limit", 0, "N", "only the first N rows", NULL},
            [BY] = {"by", 0, "file|inode|folder|container|mount|extension|user|program",
                    "what to add files up by", NULL},
            [FRAMES] = {"frames", 0, "A-B", "only these frames", NULL},
            [TYPE] = {"type", 0, "[ARG=]TYPE", "of the buffers' elements, such as bfloat16", NULL},
            [FILTER] = FILTER_OPTIONS,
            [INVOCATION] = INVOCATION_OPTIONS,
            SELECTION_OPTIONS,
            WAVEFORM_OPTIONS,
        },
    .required_operand = "TABLE",
    .run = run_dump,
};
