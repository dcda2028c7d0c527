#include "base/alloc.h"
#include "base/child.h"
#include "base/clock.h"
#include "cli/cycle_options.h"
#include "cli/replay_results.h"
#include "device/launch.h"
#include "io/journal.h"
#include "store/job.h"
#include "store/variables.h"

#include <stdlib.h>

enum {
    DEVICE,
    EMULATE,
    TIMEOUT,
    OUTPUT,
    CYCLES,
    MESH,
    FORMAT = MESH + MESH_OPTION_COUNT,
};

enum {
    MAX_TIMEOUT_S = 1000000000,
    SIMULATOR_SLOWNESS = 100,
};

static bool read_timeout(const char *text, uint64_t *timeout, struct error *error)
{
    char *end;
    double seconds = strtod(text, &end);
    if (*end || !(seconds > 0 && seconds <= MAX_TIMEOUT_S))
        return fail(error, "--timeout takes a positive number of seconds, not \"%s\"", text);
    *timeout = max_u64((uint64_t)(seconds * NS_PER_SECOND), 1);
    return true;
}

static bool simulates(const struct arguments *arguments)
{
    return has_any_option(arguments, CYCLES, 1 + MESH_OPTION_COUNT);
}

static bool read_options(const struct arguments *arguments, struct replay_options *options,
                         struct error *error)
{
    const char *const *values = arguments->values;
    if (values[DEVICE] && (values[EMULATE] || simulates(arguments)))
        return fail(error, "replay: give --device or %s, not both",
                    values[EMULATE] ? "--emulate" : "--cycles");
    if (simulates(arguments) && !values[OUTPUT])
        return fail(error, "replay: the cycles need a file to go to; add -o F.weft");
    options->has_device = values[DEVICE] || values[EMULATE] || simulates(arguments);
    return option_device_cycles(arguments, CYCLES, error) &&
           option_count(arguments, DEVICE, &options->device, error) &&
           (options->device <= UINT32_MAX ||
            fail(error, "there is no device %s", values[DEVICE])) &&
           (!values[TIMEOUT] || read_timeout(values[TIMEOUT], &options->timeout, error));
}

/* The replay is recorded in the way that its recording was. */
static bool begin_recording(struct job *job, const char *path, const struct input *input,
                            struct error *error)
{
    if (!input_allows_output(input, path, error))
        return false;
    enum buffers_mode mode = buffers_mode_of(input->accel.processes[0].stream);
    require_memory(setenv(VARIABLE_BUFFERS, BUFFERS_MODE_NAMES[mode], 1) == 0);
    return job_begin(job, path, (char *[]){"weft", "replay", input->paths[0], NULL}, journal_settle,
                     error);
}

/* Returns whether the recording is whole. */
static bool end_recording(struct job *job, int status)
{
    struct messages warnings = {0};
    job_end(job, status, &warnings);
    complain_of_each("", &warnings);
    bool is_whole = warnings.count == 0;
    messages_free(&warnings);
    return is_whole;
}

static int replay_input(const struct arguments *arguments, const struct input *input,
                        struct replay_options *options, enum format format)
{
    const char *output = arguments->values[OUTPUT];
    bool emulates =
        arguments->values[EMULATE] || simulates(arguments) ||
        (!options->has_device && inventory_has_software_device(&input->accel.inventory));
    if (!options->timeout)
        options->timeout =
            replay_default_timeout(&input->accel) * (simulates(arguments) ? SIMULATOR_SLOWNESS : 1);
    struct error error;
    struct job job;
    if (!input_require_frames(input, &error) || !runtime_choose(&options->runtime, &error) ||
        (emulates && !device_enable(&error)) ||
        (output && !begin_recording(&job, output, input, &error))) {
        input_warn_of_flaws(input);
        return give_up(&error);
    }
    struct replay replay;
    if (!replay_run(&replay, &input->recording, &input->accel, options, &error)) {
        if (output)
            job_cancel(&job);
        return give_up(&error);
    }
    bool is_saved = !output || end_recording(&job, replay.status);
    int status = replay.end == REPLAY_INTERRUPTED ? child_pass_on_status(replay.status)
                                                  : print_replay_results(input, &replay, format);
    replay_free(&replay);
    return status == EXIT_FINE && !is_saved ? EXIT_NOT_DONE : status;
}

static int run_replay(const struct arguments *arguments)
{
    struct error error;
    enum format format;
    struct replay_options options = {0};
    struct input input;
    if (!option_result_format(arguments, FORMAT, &format, &error) ||
        !read_options(arguments, &options, &error) ||
        !input_open(&input, arguments, arguments->operands, SURVEY_QUICK, &error))
        return give_up(&error);
    return input_close(&input, replay_input(arguments, &input, &options, format));
}

const struct command replay_command = {
    .name = "replay",
    .usage = "FILE [--device N | --emulate] [--timeout SECONDS] [--cycles] [-o F.weft]",
    .summary =
        "Runs the recorded frames again, without the program, and verifies their outputs.\n"
        "Exits with 1 if they differ or a frame hangs. It uses the XRT under WEFT_XRT, else\n"
        "the one that `make deps` unpacked, else the system's.",
    .example = "weft replay run.weft",
    .options =
        {
            [DEVICE] = {"device", 0, "N", "use this device, not the recorded one", NULL},
            [EMULATE] = {"emulate", 0, NULL, "use the software device", NULL},
            [TIMEOUT] = {"timeout", 0, "SECONDS", "by default 10, or 10 times the longest frame",
                         NULL},
            [OUTPUT] = {"output", 'o', "FILE", "record the replay", NULL},
            [CYCLES] = {"cycles", 0, NULL, "simulate each run on the software device", NULL},
            [MESH] = MESH_OPTIONS,
            [FORMAT] = RESULT_FORMAT_OPTION,
        },
    .required_operand = "FILE",
    .run = run_replay,
};
