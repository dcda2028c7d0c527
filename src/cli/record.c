#include "accel/record/event.h"
#include "base/app/alloc.h"
#include "base/app/child/child.h"
#include "base/containers/bytes.h"
#include "base/os/program.h"
#include "base/text/text.h"
#include "cli/common/command.h"
#include "cli/convert/finish_log.h"
#include "launch/process/keeper_start.h"
#include "launch/process/launch.h"
#include "launch/process/naming.h"
#include "launch/process/partial_log.h"
#include "launch/process/site.h"
#include "launch/process/spool_folder.h"
#include "launch/process/variables.h"
#include "launch/supervise/job.h"
#include "launch/supervise/sweep.h"
#include "stacks/read/symbols.h"
#include "storage/counters/selection.h"
#include "storage/record/journal.h"
#include "tracer/tracer.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

enum {
    OUTPUT,
    BUFFERS,
    FRAMES,
    LAST,
    COUNTERS_ONLY,
    BUDGET,
    STACKS,
    INCLUDE,
    EXCLUDE,
    NO_GATHER,
    SAVE_EVERY,
    FORCE,
    SYSCALLS,
};

enum {
    SWEEP_INTERVAL_MS = 2000,
};

static char *output_path(const struct arguments *arguments)
{
    const char *path = arguments->values[OUTPUT];
    /* Within another recording the variable names that one's file, which we must not replace. */
    bool is_enclosing = getenv(VARIABLE_JOB) && path == getenv(VARIABLE_OUTPUT);
    if (!path)
        path = site_value(VARIABLE_OUTPUT);
    return xstrdup(*path && !is_enclosing ? path : "%c.weft");
}

static int run_unrecorded(char *const command[])
{
    struct error error;
    become_command(command, &error);
    return give_up(&error);
}

static void mention_abandoned_spools(void)
{
    char folder[PATH_MAX];
    for (size_t choice = 0, count; spool_folder(choice, folder); choice++)
        if ((count = count_abandoned_spools(folder)) > 0)
            complain("%s holds %s of earlier recordings; `weft recover` completes them", folder,
                     count_text(count, "spool").text);
}

/* Leaves `tracer` zeroed if it is not wanted, or cannot be had. */
static void start_tracer(struct tracer *tracer, const struct job *job)
{
    struct error error;
    bool is_wanted = false;
    site_flag(VARIABLE_SYSCALLS, &is_wanted, &error);
    if (is_wanted && !job->spool.header)
        complain("to trace system calls, put `weft record --syscalls` after the launcher");
    else if (is_wanted && !tracer_start(tracer, &job->destination, &error))
        complain("%s; the command runs without that", error.text);
}

/* Of a launch's ranks, a later one may still find it whole. */
static void leave_log(const struct destination *destination)
{
    bool is_rank = destination->place.launch;
    if ((!is_rank || recording_may_be_whole(destination)) &&
        finish_log(destination->path, &(struct darshan_setup){0}, true) != EXIT_FINE && !is_rank &&
        access(destination->path, F_OK) == 0)
        complain("no Darshan log was written; `weft convert` makes one of %s", destination->path);
}

static int record(const char *path, char *const command[])
{
    struct error error;
    struct job job;
    bool has_begun = job_begin(&job, path, command, journal_flush, &error);
    if (has_begun && *job.notice.text)
        complain("%s", job.notice.text);
    if (!has_begun) {
        if (*error.text)
            complain("%s; the command runs unrecorded", error.text);
        return run_unrecorded(command);
    }
    job.add_symbols = strcasecmp(site_value(VARIABLE_STACKS), "off") != 0 ? symbols_append : NULL;
    struct error gap;
    struct tracer tracer = {0};
    start_tracer(&tracer, &job);
    enum program_kind kind = program_inspect(command[0], true, &gap);
    if (kind > PROGRAM_NEEDS_TRACING || (kind == PROGRAM_NEEDS_TRACING && tracer.pid <= 0))
        job_state_gap(&job, gap.text);
    /* Only ranks that are still to take the name need it; a recording within this one must not. */
    if (job.spool.header)
        unsetenv(VARIABLE_FORCE);
    job_start_keeper(&job);
    if (tracer.pid <= 0)
        job_count_bytes(&job);
    struct child child = {.prepare = tracer.pid > 0 ? tracer_attach : NULL, .context = &tracer};
    if (!child_start(&child, command, &error)) {
        job_cancel(&job);
        return give_up(&error);
    }
    job.command = child.pid;
    child_hand_over_descriptors(launch_lifeline());
    job_start_collecting(&job);
    while (!child_wait(&child, SWEEP_INTERVAL_MS))
        job_sweep(&job);

    if (tracer.pid > 0 && !tracer_finish(&tracer, &gap))
        job_state_gap(&job, gap.text);

    struct messages warnings = {0};
    job_end(&job, child.status, &warnings);
    complain_of_each("", &warnings);
    if (is_partial_log(job.destination.path))
        leave_log(&job.destination);
    /* In a script, the streams are the command's alone. */
    else if (warnings.count == 0 && job.destination.place.rank == 0 && isatty(STDERR_FILENO)) {
        complain("recorded in %s",
                 strchr(path, '%') || *job.notice.text ? job.destination.path : path);
        mention_abandoned_spools();
    }
    messages_free(&warnings);
    return child_pass_on_status(child.status);
}

static void pass_on(const struct arguments *arguments, size_t option)
{
    const char *value = arguments->values[option];
    require_memory(!value || setenv(arguments->command->options[option].variable,
                                    *value ? value : "1", 1) == 0);
}

static bool pass_on_trace_limits(const struct arguments *arguments, struct error *error)
{
    const char *flag = arguments->values[COUNTERS_ONLY], *budget = arguments->values[BUDGET];
    if (flag && !parse_flag(flag, &(bool){0}))
        return fail(error, VARIABLE_COUNTERS_ONLY " takes 1 or 0, not \"%s\"", flag);
    uint64_t size;
    if (budget && (!parse_size(budget, &size) || size == 0))
        return fail(error, "--budget takes a size such as 500M, not \"%s\"", budget);
    pass_on(arguments, COUNTERS_ONLY);
    pass_on(arguments, BUDGET);
    return true;
}

static bool pass_on_window(const struct arguments *arguments, struct error *error)
{
    const char *frames = arguments->values[FRAMES], *last = arguments->values[LAST];
    uint64_t count = 1;
    if (frames && last)
        return fail(error, "record: give --frames or --last, not both");
    if ((frames && strcasecmp(frames, "none") != 0 &&
         !option_window(arguments, FRAMES, &(struct range){0}, error)) ||
        !option_count(arguments, LAST, &count, error))
        return false;
    require_memory(!(frames || last) ||
                   setenv(frames ? VARIABLE_FRAMES : VARIABLE_LAST, frames ?: last, 1) == 0);
    return count > 0 || fail(error, "--last takes a number from 1 up");
}

/* The program may change its folder, so "./data" is fixed here. */
static void pass_on_patterns(const struct arguments *arguments, size_t option)
{
    struct bytes list = {0};
    for (size_t i = 0; i < arguments->given_count; i++)
        if (arguments->given[i].option == option)
            patterns_add(&list, arguments->given[i].value);
    require_memory(!list.failed &&
                   (!list.data || setenv(arguments->command->options[option].variable,
                                         (char *)list.data, 1) == 0));
    bytes_free(&list);
}

static int run_record(const struct arguments *arguments)
{
    struct error error;
    size_t buffers = BUFFERS_AUTO;
    bool is_disabled;
    if (!site_load(&error) || !site_flag(VARIABLE_DISABLE, &is_disabled, &error)) {
        complain("%s; the command runs unrecorded", error.text);
        is_disabled = true;
    }
    if (is_disabled)
        return run_unrecorded(arguments->operands);
    if (!option_choice(arguments, BUFFERS, BUFFERS_MODE_NAMES, &buffers, &error) ||
        !option_choice(arguments, STACKS, STACKS_MODE_NAMES, &(size_t){0}, &error) ||
        !pass_on_trace_limits(arguments, &error) || !pass_on_window(arguments, &error))
        return give_up(&error);
    pass_on(arguments, STACKS);
    pass_on(arguments, NO_GATHER);
    pass_on(arguments, SAVE_EVERY);
    pass_on(arguments, FORCE);
    pass_on(arguments, SYSCALLS);
    if (!keeper_read_interval(&(uint64_t){0}, &error) ||
        !site_flag(VARIABLE_FORCE, &(bool){0}, &error) ||
        !site_flag(VARIABLE_SYSCALLS, &(bool){0}, &error))
        return give_up(&error);
    /* The site chooses what is recorded unasked. This was asked for. */
    if (*site_value(VARIABLE_MPI_ONLY) && !getenv(VARIABLE_MPI_ONLY))
        require_memory(setenv(VARIABLE_MPI_ONLY, "0", 1) == 0);
    pass_on_patterns(arguments, INCLUDE);
    pass_on_patterns(arguments, EXCLUDE);
    if (arguments->values[BUFFERS])
        require_memory(setenv(VARIABLE_BUFFERS, BUFFERS_MODE_NAMES[buffers], 1) == 0);
    char *path = output_path(arguments);
    int status = record(path, arguments->operands);
    free(path);
    return status;
}

const struct command record_command = {
    .name = "record",
    .usage = "[-o F.weft] [OPTION...] -- COMMAND [ARG...]",
    .summary =
        "Runs a command and its children under the recorder.\n"
        "Passes on its streams, signals and exit status. If the recorder fails, it says so\n"
        "once and the command goes on.\n"
        "\n"
        "Under mpiexec, srun or torchrun, all the ranks make one recording. In its name, %u is\n"
        "the user, %j the job, %i the launch, %d the date and %c the command.\n"
        "\n"
        "The system's software and settings are left out. In a PATTERN, * is any text; one\n"
        "with no leading slash may start at any folder. It takes in all below what it matches.\n"
        "\n"
        "The modes for XRT's buffers:\n"
        "  synced   store a buffer at its first use, then the ranges that are synced\n"
        "  auto     also catch writes with no sync and unread results, in 5% of the time\n"
        "  scan     as auto, but for every byte of every frame, whatever that costs\n"
        "  none     keep only calls and times",
    .example = "weft record -o run.weft -- python3 infer.py",
    .options =
        {
            [OUTPUT] = {"output", 'o', "FILE",
                        "by default, %c.weft; or F.darshan for a Darshan log", VARIABLE_OUTPUT},
            [BUFFERS] = {"buffers", 0, "auto|synced|scan|none", "by default, auto",
                         VARIABLE_BUFFERS},
            [FRAMES] = {"frames", 0, "A-B|none", "only these frames of each process",
                        VARIABLE_FRAMES},
            [LAST] = {"last", 0, "N", "only its last N frames or more, in bounded space",
                      VARIABLE_LAST},
            [COUNTERS_ONLY] = {"counters-only", 0, NULL, "count storage calls, but keep no trace",
                               VARIABLE_COUNTERS_ONLY},
            [BUDGET] = {"budget", 0, "SIZE", "do that at this size, and not by the free space",
                        VARIABLE_BUDGET},
            [STACKS] = {"stacks", 0, "sampled|all|off", "for call sites; by default, sampled",
                        VARIABLE_STACKS},
            [INCLUDE] = {"include", 0, "PATTERN", "record these files, even if excluded",
                         VARIABLE_INCLUDE},
            [EXCLUDE] = {"exclude", 0, "PATTERN", "leave these files out", VARIABLE_EXCLUDE},
            [NO_GATHER] = {"no-gather", 0, NULL, "have each node of an MPI job write its own part",
                           VARIABLE_NO_GATHER},
            [SAVE_EVERY] = {"save-every", 0, "TIME",
                            "in case the node dies; by default 4min, 0 for never",
                            VARIABLE_SAVE_EVERY},
            [FORCE] = {"force", 0, NULL, "replace a file of another kind, though never an input",
                       VARIABLE_FORCE},
            [SYSCALLS] = {"syscalls", 0, NULL, "also record Go, static and musl programs; slower",
                          VARIABLE_SYSCALLS},
        },
    .required_operand = "COMMAND",
    .operands_are_a_command = true,
    .run = run_record,
};
