/* weft under the name of XRT's replayer, with its flags, its report and its exit status. */
#include "base/app/child/child.h"
#include "base/app/files/file.h"
#include "base/os/clock.h"
#include "cli/replay/options.h"
#include "cli/replay/results.h"
#include "formats/json.h"

#include <stdlib.h>
#include <sys/resource.h>

enum {
    REPLAY,
    DIR,
    ITERATIONS,
    REPORT,
};

static double seconds_in(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static void write_report(const struct input *input, const struct replay *replay, uint64_t start)
{
    struct rusage own, child;
    getrusage(RUSAGE_SELF, &own);
    getrusage(RUSAGE_CHILDREN, &child);
    json_begin_object(NULL);
    json_begin_object("cpu");
    json_count("elapsed_us", replay->duration / 1000);
    json_end_object();
    json_count("frames", input->accel.frames);
    json_count("iterations", replay->shared->directions.iterations);
    json_begin_object("system");
    json_real_if("kernel_s", true, seconds_in(own.ru_stime) + seconds_in(child.ru_stime));
    json_real_if("peak_memory_mb", true, (double)(own.ru_maxrss + child.ru_maxrss) / 1024);
    json_real_if("real_s", true, (double)(clock_now() - start) / NS_PER_SECOND);
    json_real_if("user_s", true, seconds_in(own.ru_utime) + seconds_in(child.ru_utime));
    json_end_object();
    json_count("threads", input->accel.threads);
    json_end_object();
}

static bool report(const char *path, const struct input *input, const struct replay *replay,
                   uint64_t start, struct error *error)
{
    struct output output;
    if (!output_open(&output, path, FILE_REPLAY_REPORT, 0666, error))
        return false;
    json_send_to(output.stream);
    write_report(input, replay, start);
    fputc('\n', output.stream);
    return output_commit(&output, error);
}

/* As the original does, it says nothing unless something is wrong. */
static bool replay_quietly(const struct arguments *arguments, struct input *input,
                           struct replay_request *request, uint64_t start, struct error *error)
{
    struct replay replay;
    if (!replay_prepare(request, input, error) ||
        !replay_run(&replay, &input->recording, &input->accel, &request->options, error))
        return false;
    if (replay.end == REPLAY_INTERRUPTED)
        child_pass_on_status(replay.status);
    bool ok = replay.end == REPLAY_COMPLETE && !replay.shared->first_difference.kind;
    if (!ok) {
        print_replay_results(input, &replay, FORMAT_TEXT);
        error_set(error, "the replay failed");
    } else if (arguments->values[REPORT]) {
        ok = report(arguments->operands[0] ?: "-", input, &replay, start, error);
    }
    replay_free(&replay);
    return ok;
}

static int run_xrt_replay(const struct arguments *arguments)
{
    uint64_t start = clock_now();
    struct error error;
    struct replay_request request = {0};
    struct input input;
    overwrite_protect(arguments->values[REPLAY] ?: "");
    bool is_open =
        (arguments->values[REPLAY] || fail(&error, "xrt-replay: missing --replay FILE")) &&
        option_iterations(arguments, ITERATIONS, &request.options.directions.iterations, &error) &&
        (!arguments->values[REPORT] ||
         overwrite_claim(arguments->operands[0] ?: "-", FILE_REPLAY_REPORT, &error)) &&
        replay_open_input(&input, arguments, (char *[]){(char *)arguments->values[REPLAY], NULL},
                          false, &request, &error);
    bool ok = is_open && replay_quietly(arguments, &input, &request, start, &error);
    if (!ok)
        complain("%s", error.text);
    return is_open ? input_close(&input, ok ? EXIT_FINE : EXIT_FAILURE) : EXIT_FAILURE;
}

const struct command xrt_replay_command = {
    .name = "xrt-replay",
    .usage = "--replay FILE [--dir FOLDER] [--iterations N] [--report [OUT]]",
    .summary = "Replays one of XRT's captures, or a recording.",
    .example = "xrt-replay --replay capture/replay.json --dir capture",
    .options =
        {
            [REPLAY] = {"replay", 0, "FILE", "a replay.json", NULL},
            [DIR] = {"dir", 'd', "FOLDER", "that has its data files; by default, its own", NULL},
            [ITERATIONS] = {"iterations", 'i', "N", "by default, as the file says", NULL},
            [REPORT] = {"report", 'r', NULL, "write times as JSON to OUT, or to standard output",
                        NULL},
            FORCE_OPTION,
        },
    .run = run_xrt_replay,
    .is_a_program = true,
};
