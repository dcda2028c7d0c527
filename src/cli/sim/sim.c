#include "base/app/alloc.h"
#include "base/app/files/file.h"
#include "base/app/progress.h"
#include "base/app/visible.h"
#include "base/text/text.h"
#include "cli/common/cycle_options.h"
#include "cli/common/format_option.h"
#include "cli/sim/data.h"
#include "cli/sim/fifos.h"
#include "fabric/trace/trace_file.h"
#include "formats/graph/kernel_file.h"
#include "formats/json.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

enum {
    COUNT = ASSIGNMENTS,
    RANDOM_INPUTS,
    SIZE_FIFOS,
    RECORDING,
    MAX_CYCLES,
    TOKENS,
    MESH,
    FILTER = MESH + MESH_OPTION_COUNT,
    FORMAT = FILTER + FILTER_OPTION_COUNT,
};

enum {
    DEFAULT_CYCLE_LIMIT = 1000000000,
};

struct sim_run {
    const struct arguments *arguments;
    struct kernel kernel;
    struct kernel_data data;
    struct mapping mapping;
    struct simulation simulation;
    struct fifo_sizing sizing;
    struct bytes assumed; /* as the recording keeps it */
    char *path;
    enum format format;
};

static volatile sig_atomic_t signal_received;

static void note_signal(int signal)
{
    signal_received = signal;
}

static bool should_stop(void *context)
{
    const struct invocation *invocation = context;
    progress_show("simulating", invocation->bindings->reach,
                  invocation->bindings->first ? invocation->count : 0);
    return signal_received;
}

/* Made-up results are only for those who ask for them. */
static bool check_outputs(const struct sim_run *run, struct error *error)
{
    const struct kernel_data *data = &run->data;
    return data->may_make_up || !data->notes.assumed.count ||
           !run->arguments->values[GIVE_OUTPUT] ||
           fail(error, "--output would be wrong, since the run assumes %s",
                messages_at(&data->notes.assumed, 0));
}

static bool map_on(struct sim_run *run, struct error *error)
{
    struct mesh given = run->mapping.mesh;
    bool ok = map_kernel(&run->kernel, &given, &run->mapping, error) &&
              check_fifo_names(&run->mapping, error);
    return ok || fail_in(error, "%s", run->arguments->operands[0]);
}

static bool prepare(struct sim_run *run, struct error *error)
{
    const struct arguments *arguments = run->arguments;
    struct simulation *simulation = &run->simulation;
    struct mesh *mesh = &run->mapping.mesh;
    const char *fabric = arguments->values[SIZE_FIFOS];
    uint64_t count;
    *simulation = (struct simulation){&run->kernel,
                                      &run->mapping,
                                      &run->data.invocation,
                                      .start = RUN_START("weft"),
                                      DEFAULT_CYCLE_LIMIT,
                                      data_slide,
                                      .keeps_tokens = arguments->values[TOKENS]};
    if (arguments->operand_count > 1)
        return fail(error, "sim: it takes one kernel, so \"%s\" is too much",
                    arguments->operands[1]);
    if (!option_result_format(arguments, FORMAT, &run->format, error) ||
        !option_filter(arguments, FILTER, &simulation->start.filter, error) ||
        !option_count(arguments, MAX_CYCLES, &simulation->cycle_limit, error) ||
        !option_count(arguments, COUNT, &count, error) ||
        !option_mesh(arguments, MESH, mesh, error))
        return false;
    run->data.may_make_up = arguments->values[RANDOM_INPUTS];
    run->data.random = ~mesh->seed;
    if (!kernel_read(arguments->operands[0], &(struct simulated_on){mesh, run->data.may_make_up},
                     &run->kernel, &run->data.notes, error))
        return false;
    run->path = arguments->values[RECORDING] ? xstrdup(arguments->values[RECORDING])
                                             : xformat("%s.weft", run->kernel.name);
    run->data.kernel = &run->kernel;
    for (const struct given_option *given = arguments->given;
         given < arguments->given + arguments->given_count; given++)
        if (given->option < ASSIGNMENTS &&
            !data_assign(&run->data, given->option, given->value, error))
            return false;
    return check_outputs(run, error) && data_claim_files(&run->data, error) &&
           (!fabric || overwrite_claim(fabric, FILE_FABRIC, error)) &&
           overwrite_claim(run->path, FILE_RECORDING, error) && map_on(run, error) &&
           data_load(&run->data, arguments->values[COUNT] ? &count : NULL, error);
}

static void state_assumptions(struct sim_run *run)
{
    const struct messages *assumed = &run->data.notes.assumed;
    for (size_t i = 0; i < messages_shown(assumed); i++)
        bytes_format(&run->assumed, "the simulation assumed %s\n", messages_at(assumed, i));
    require_memory(!run->assumed.failed);
    run->simulation.assumed = (const char *)run->assumed.data;
    complain_of_each("assuming ", assumed);
}

/* An interrupted run still ends its trace. */
static void catch_signals(struct invocation *invocation)
{
    const struct sigaction once = {.sa_handler = note_signal,
                                   .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &once, NULL);
    sigaction(SIGTERM, &once, NULL);
    invocation->should_stop = should_stop;
    invocation->context = invocation;
}

static bool record(struct sim_run *run, struct error *error)
{
    struct simulation *simulation = &run->simulation;
    struct output output;
    struct trace_file trace;
    if (!output_open_recording(&output, run->path, error))
        return false;
    catch_signals(simulation->invocation);
    trace_file_begin(&trace, output.stream, run->arguments->words);
    simulation->sink = trace.sink;
    bool ok =
        trace_write_design(trace.sink, &run->mapping.design, &simulation->start.design, error) &&
        simulate(simulation, error);
    trace_file_end(&trace);
    progress_clear();
    if (ok)
        return output_commit(&output, error);
    output_discard(&output);
    return fail_in(error, "%s", run->path);
}

static void print_sizing(const struct sim_run *run)
{
    const struct fifo_sizing *sizing = &run->sizing;
    printf("The FIFOs need %s in all. They had %" PRIu64 ", with which it ",
           count_text(sizing->places, "place").text, sizing->places_before);
    if (sizing->cycles_before)
        printf(
            "took %s.",
            count_text(sizing->cycles_before + run->simulation.start.config_cycles, "cycle").text);
    else
        printf("did not complete.");
    printf(" Use them with --fabric ");
    print_visible(stdout, run->arguments->values[SIZE_FIFOS]);
    putchar('\n');
}

static void print_result(const struct sim_run *run)
{
    const struct simulation *simulation = &run->simulation;
    const struct mesh *mesh = &run->mapping.mesh;
    if (run->format == FORMAT_TEXT) {
        if (run->data.notes.is_loop)
            printf("%s of ", count_text(run->data.invocation.count, "iteration").text);
        printf("%s: %s after %s on a %" PRIu32 " x %" PRIu32 " mesh; %s, recorded in ",
               run->kernel.name, run_ending_names[simulation->ending],
               count_text(simulation->cycles, "cycle").text, mesh->rows, mesh->columns,
               count_text(simulation->event_count, "event").text);
        print_visible(stdout, run->path);
        putchar('\n');
        if (run->sizing.is_found)
            print_sizing(run);
        return;
    }
    json_begin_object(NULL);
    json_text("kernel", run->kernel.name);
    json_text("ending", run_ending_names[simulation->ending]);
    json_text("message", simulation->ending == RUN_COMPLETED ? NULL : simulation->why.text);
    json_count("cycles", simulation->cycles);
    json_count("config_cycles", simulation->start.config_cycles);
    json_count("events", simulation->event_count);
    json_count("nodes", run->mapping.design.count.elements);
    json_text("settings", run->mapping.design.settings);
    json_text("recording", run->path);
    json_count("count", run->data.invocation.count);
    json_begin_array("assumed");
    for (size_t i = 0; i < messages_shown(&run->data.notes.assumed); i++)
        json_text(NULL, messages_at(&run->data.notes.assumed, i));
    json_end_array();
    json_end_object();
}

static bool writes_to_standard_output(const struct sim_run *run)
{
    bool does =
        strcmp(run->path, "-") == 0 || strcmp(run->arguments->values[SIZE_FIFOS] ?: "", "-") == 0;
    for (unsigned i = 0; i < run->kernel.argument_count; i++)
        does |= strcmp(run->data.sources[i].given[GIVE_OUTPUT] ?: "", "-") == 0;
    return does;
}

static int run_simulation(struct sim_run *run)
{
    struct error error;
    const char *fabric = run->arguments->values[SIZE_FIFOS];
    if (!prepare(run, &error))
        return give_up(&error);
    state_assumptions(run);
    run->sizing = (struct fifo_sizing){&run->simulation, &run->mapping, .rewind = data_rewind};
    if ((fabric && !write_sized_fabric(&run->sizing, fabric, &error)) || !record(run, &error))
        return give_up(&error);
    if (fabric && !run->sizing.is_found)
        complain("%s is not written: the kernel does not complete however deep its FIFOs are",
                 fabric);
    const struct simulation *simulation = &run->simulation;
    if (simulation->ending == RUN_COMPLETED && !data_save(&run->data, &error))
        return give_up(&error);
    if (!writes_to_standard_output(run))
        print_result(run);
    if (simulation->ending == RUN_COMPLETED)
        return EXIT_FINE;
    complain("%s: cycle %" PRIu64 ": %s", run->arguments->operands[0], simulation->cycles - 1,
             simulation->why.text);
    if (signal_received)
        raise(signal_received);
    return EXIT_ANSWER_IS_NO;
}

static int run_sim(const struct arguments *arguments)
{
    struct sim_run run = {.arguments = arguments};
    int status = run_simulation(&run);
    design_free(&run.mapping.design);
    mesh_free(&run.mapping.mesh);
    bytes_free(&run.assumed);
    data_free(&run.data);
    kernel_free(&run.kernel);
    free(run.path);
    return status;
}

const struct command sim_command = {
    .name = "sim",
    .usage = "KERNEL.dot --input NAME=FILE... --output NAME=FILE... [--fabric F] -o F.weft",
    .summary = "Maps a kernel on a fabric and simulates it, cycle by cycle.\n"
               "It may be a graph of CGRA-ME, elastic_cgra_mapper, CGRA-Mapper or Morpher.\n"
               "Data is .txt or .csv with a number a line, .npy, or raw. The filters limit which\n"
               "events are stored; the statistics count them all. Exits with 1 if the kernel\n"
               "deadlocks, fails, leaves tokens over or reaches the limit, and still records it.",
    .example = "weft sim vadd.dot --input a=a.txt --input b=b.txt --output c=c.txt -o vadd.weft",
    .options =
        {
            [GIVE_INPUT] = {"input", 0, "NAME=FILE", "an input, or an array's first contents",
                            NULL},
            [GIVE_OUTPUT] = {"output", 0, "NAME=FILE", "where an output or an array goes", NULL},
            [GIVE_PARAM] = {"param", 0, "NAME=NUMBER", "a parameter's value", NULL},
            [GIVE_SIZE] = {"size", 0, "NAME=N", "an array's elements; by default, the count", NULL},
            [COUNT] = {"count", 0, "N", "by default, the length of the inputs", NULL},
            [RANDOM_INPUTS] = {"random-inputs", 0, NULL,
                               "make up what the graph and the options leave out", NULL},
            [SIZE_FIFOS] = {"size-fifos", 0, "FILE",
                            "find small depths that lose no cycle, and write that fabric", NULL},
            [RECORDING] = {"recording", 'o', "FILE", "by default, KERNEL.weft", NULL},
            [MAX_CYCLES] = {"max-cycles", 0, "N", "by default, a billion", NULL},
            [TOKENS] = {"tokens", 0, NULL, "keep the value of every transfer too", NULL},
            [MESH] = MESH_OPTIONS,
            [FILTER] = FILTER_OPTIONS,
            [FORMAT] = RESULT_FORMAT_OPTION,
            FORCE_OPTION,
        },
    .required_operand = "KERNEL.dot",
    .run = run_sim,
};
