/* Turns the recording of a job that has ended into the Darshan log that it was made for, and
 * removes it: see launch/process/partial_log.h. */
#pragma once

#include "cli/common/command.h"
#include "launch/process/darshan_setup.h"

/* With `replaces`, an earlier log of that name gives way; otherwise this one takes another name.
 * Gives an exit status: EXIT_ANSWER_IS_NO if the recording is not whole, or has gone. */
int finish_log(const char *recording, const struct darshan_setup *setup, bool replaces);

/* How the probe reaches that. */
extern const struct command finish_log_command;
