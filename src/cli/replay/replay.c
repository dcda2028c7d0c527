#include "base/app/alloc.h"
#include "base/app/child/child.h"
#include "base/app/files/file.h"
#include "cli/replay/options.h"
#include "cli/replay/results.h"
#include "cli/replay/storage.h"
#include "formats/json.h"
#include "launch/process/variables.h"
#include "launch/supervise/job.h"
#include "storage/record/journal.h"

#include <inttypes.h>
#include <stdlib.h>

/* The replay is recorded in the way that its recording was. */
static bool begin_recording(struct job *job, const struct arguments *arguments, const char *path,
                            const struct input *input, struct error *error)
{
    enum buffers_mode mode = buffers_mode_of(input->accel.processes[0].stream);
    require_memory(setenv(VARIABLE_BUFFERS, BUFFERS_MODE_NAMES[mode], 1) == 0);
    require_memory(!option_called(arguments, "force") || setenv(VARIABLE_FORCE, "1", 1) == 0);
    return overwrite_check(path, FILE_RECORDING, error) &&
           job_begin(job, arguments->values[REPLAY_OUTPUT],
                     (char *[]){"weft", "replay", input->paths[0], NULL}, journal_flush, error);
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

struct replaying {
    const struct input *input;
    struct replay_request request;
    enum format format;
    char output_path[PATH_MAX];
    struct replay replays[MOST_DEVICES];
    size_t count;
};

static bool replay_on_each_device(struct replaying *work, struct error *error)
{
    struct directions *directions = &work->request.options.directions;
    directions->has_device = work->request.device_count > 0;
    do {
        directions->device = work->request.devices[work->count];
        if (!replay_run(&work->replays[work->count], &work->input->recording, &work->input->accel,
                        &work->request.options, error))
            return false;
    } while (work->replays[work->count++].end != REPLAY_INTERRUPTED &&
             work->count < work->request.device_count);
    return true;
}

/* The worst status counts. */
static int print_each_device(const struct replaying *work)
{
    bool are_several = work->count > 1, is_json = work->format == FORMAT_JSON;
    int worst = EXIT_FINE;
    if (are_several && is_json)
        json_begin_array(NULL);
    for (size_t i = 0; i < work->count; i++) {
        if (are_several && !is_json)
            printf("%sDevice     %" PRIu64 "\n", i ? "\n" : "", work->request.devices[i]);
        int status = print_replay_results(work->input, &work->replays[i], work->format);
        worst = status > worst ? status : worst;
    }
    if (are_several && is_json)
        json_end_array();
    return worst;
}

static int replay_input(const struct arguments *arguments, struct input *input,
                        struct replaying *work)
{
    const char *output = arguments->values[REPLAY_OUTPUT];
    struct error error;
    struct job job;
    if (!replay_read_replacements(arguments, &input->accel.inventory,
                                  &work->request.options.directions, &error) ||
        !overwrite_check_claims(&error) || !input_cut(input, arguments, REPLAY_CUT, &error) ||
        !replay_prepare(&work->request, input, &error) ||
        (output && !begin_recording(&job, arguments, work->output_path, input, &error))) {
        input_warn_of_flaws(input);
        if (input->accel.process_count == 0 && input_job_count(input) > 0)
            complain("to replay storage calls, add --storage FOLDER");
        return give_up(&error);
    }
    if (!replay_on_each_device(work, &error)) {
        if (output)
            job_cancel(&job);
        return give_up(&error);
    }
    const struct replay *last = &work->replays[work->count - 1];
    bool is_saved = !output || end_recording(&job, last->status);
    int status = last->end == REPLAY_INTERRUPTED ? child_pass_on_status(last->status)
                                                 : print_each_device(work);
    return status == EXIT_FINE && !is_saved ? EXIT_NOT_DONE : status;
}

static int replay_frames(const struct arguments *arguments)
{
    struct error error;
    struct input input;
    struct replaying work = {.input = &input};
    if (!option_result_format(arguments, REPLAY_FORMAT, &work.format, &error) ||
        !replay_read_options(arguments, &work.request, &error) ||
        !replay_claim_recording(arguments->values[REPLAY_OUTPUT], work.output_path, &error) ||
        !replay_open_input(&input, arguments, arguments->operands, arguments->values[REPLAY_CUT],
                           &work.request, &error))
        return give_up(&error);
    int status = replay_input(arguments, &input, &work);
    for (size_t i = 0; i < work.count; i++)
        replay_free(&work.replays[i]);
    return input_close(&input, status);
}

static int run_replay(const struct arguments *arguments)
{
    bool is_of_storage = arguments->values[REPLAY_STORAGE];
    for (size_t i = 0; i < arguments->given_count; i++) {
        size_t option = arguments->given[i].option;
        if (option >= REPLAY_CUT && (option >= REPLAY_STORAGE) != is_of_storage) {
            complain("replay: --%s %s --storage", arguments->command->options[option].name,
                     is_of_storage ? "is for frames, and does not go with" : "goes with");
            return EXIT_NOT_DONE;
        }
    }
    return is_of_storage ? replay_storage(arguments) : replay_frames(arguments);
}

const struct command replay_command = {
    .name = "replay",
    .usage = "FILE [--frames A-B] [--iterations N] [--device N | --emulate] [OPTION...]\n"
             "   or: weft replay FILE --storage FOLDER|daos://POOL/CONTAINER [--what-if CHANGE] "
             "[OPTION...]",
    .summary =
        "Runs the recorded frames again, without the program, and verifies their outputs.\n"
        "Exits with 1 if they differ, vary between iterations, or hang. It uses the XRT under\n"
        "WEFT_XRT, else the one that `make deps` unpacked, else the system's.\n"
        "With --storage, makes the job's storage calls again in a new folder there, and compares\n"
        "their times. Exits with 1 if a call ends otherwise than recorded.",
    .example = "weft replay run.weft --xclbin new.xclbin --type bfloat16 --tolerance 1%",
    .options =
        {
            [REPLAY_CUT] = CUT_OPTIONS,
            [REPLAY_ITERATIONS] = {"iterations", 0, "N",
                                   "for percentiles, and to find results that vary", NULL},
            [REPLAY_TYPE] = {"type", 0, "[ARG=]TYPE", "of the results' elements, such as bfloat16",
                             NULL},
            [REPLAY_TOLERANCE] = {"tolerance", 0, "X|P%",
                                  "how far an element may be off; give both for either", NULL},
            [REPLAY_XCLBIN] = {"xclbin", 0, "FILE", "in place of the recording's one xclbin", NULL},
            [REPLAY_ELF] = {"elf", 0, "FILE", "in place of its one ELF", NULL},
            [REPLAY_IMAGE] = {"image", 0, "I=FILE", "in place of an image that `weft info` lists",
                              NULL},
            [REPLAY_BUFFER] = {"buffer", 0, "ARG=FILE",
                               "in place of an argument's bytes, such as instr=insts.bin", NULL},
            [REPLAY_DEVICE] = {"device", 0, "[R=]N,...", "on each of these, or on N in place of R",
                               NULL},
            [REPLAY_EMULATE] = {"emulate", 0, NULL, "use the software device", NULL},
            [REPLAY_TIMEOUT] = {"timeout", 0, "SECONDS",
                                "by default 10, or 10 times the longest frame", NULL},
            [REPLAY_OUTPUT] = {"output", 'o', "FILE", "record the replay", NULL},
            [REPLAY_CYCLES] = {"cycles", 0, NULL, "simulate each run on the software device", NULL},
            [REPLAY_MESH] = MESH_OPTIONS,
            [REPLAY_FORMAT] = RESULT_FORMAT_OPTION,
            [REPLAY_FORCE] = FORCE_OPTION,
            [REPLAY_STORAGE] = {"storage", 0, "TARGET", "replay storage there, and no frames",
                                NULL},
            [REPLAY_WHAT_IF] = {"what-if", 0, "CHANGE,...", "buffer=SIZE, no-sync or keep-open",
                                NULL},
            [REPLAY_PACE] = {"pace", 0, "fast|recorded",
                             "whether to leave out the program's pauses", NULL},
            [REPLAY_WARM] = {"warm", 0, NULL, "start with the files in the cache", NULL},
            [REPLAY_KEEP] = {"keep", 0, NULL, "leave the replay's folder there", NULL},
            [REPLAY_JOB] = {"job", 0, "N", "which job, if the input has several", NULL},
            SELECTION_OPTIONS,
        },
    .required_operand = "FILE",
    .run = run_replay,
};
