#include "accel/event.h"
#include "base/alloc.h"
#include "base/child.h"
#include "cli/command.h"
#include "store/job.h"
#include "store/variables.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    OUTPUT,
    BUFFERS
};

enum {
    SWEEP_INTERVAL_MS = 2000,
};

static char *output_path(const struct arguments *arguments)
{
    const char *path = arguments->values[OUTPUT];
    /* Within another recording the variable names that one's file, which we must not replace. */
    bool is_enclosing = getenv(VARIABLE_JOB) && path == getenv(VARIABLE_OUTPUT);
    return path && !is_enclosing ? xstrdup(path)
                                 : xformat("%s.weft", basename(arguments->operands[0]));
}

static int record(const char *path, char *const command[])
{
    struct error error;
    struct job job;
    if (!job_begin(&job, path, command, &error)) {
        complain("%s; the command runs unrecorded", error.text);
        become_command(command, &error);
        return give_up(&error);
    }
    struct child child;
    if (!child_start(&child, command, &error)) {
        job_cancel(&job);
        return give_up(&error);
    }
    while (!child_wait(&child, SWEEP_INTERVAL_MS))
        job_sweep(&job);

    struct messages warnings = {0};
    job_end(&job, child.status, &warnings);
    complain_of_each("", &warnings);
    /* In a script, the streams are the command's alone. */
    if (warnings.count == 0 && isatty(STDERR_FILENO))
        complain("recorded in %s", path);
    messages_free(&warnings);
    return child_pass_on_status(child.status);
}

static int run_record(const struct arguments *arguments)
{
    struct error error;
    size_t buffers = BUFFERS_SYNCED;
    if (!option_choice(arguments, BUFFERS, BUFFERS_MODE_NAMES, &buffers, &error))
        return give_up(&error);
    if (arguments->values[BUFFERS])
        require_memory(setenv(VARIABLE_BUFFERS, BUFFERS_MODE_NAMES[buffers], 1) == 0);
    char *path = output_path(arguments);
    int status = record(path, arguments->operands);
    free(path);
    return status;
}

const struct command record_command = {
    .name = "record",
    .usage = "[-o F.weft] [--buffers synced|scan|none] -- COMMAND [ARG...]",
    .summary = "Runs a command and its children under the recorder.\n"
               "Passes on its streams, signals and exit status. If the recorder fails, it says so\n"
               "once and the command goes on.\n"
               "\n"
               "  synced   store a buffer at its first use, then the ranges that are synced\n"
               "  scan     also compare buffers around each frame, to catch writes with no sync\n"
               "  none     keep only calls and times",
    .example = "weft record -o run.weft -- python3 infer.py",
    .options =
        {
            [OUTPUT] = {"output", 'o', "FILE", "by default, COMMAND.weft", VARIABLE_OUTPUT},
            [BUFFERS] = {"buffers", 0, "MODE", "by default, synced", VARIABLE_BUFFERS},
        },
    .required_operand = "COMMAND",
    .operands_are_a_command = true,
    .run = run_record,
};
