/* Runs a command in a child that stands in for this process: it has our streams and signal
 * settings, gets once each signal that is sent to us, and dies if we are killed. One child at a
 * time. */
#pragma once

#include "base/error.h"
#include "base/witness.h"

#include <signal.h>
#include <sys/types.h>

struct child {
    pid_t pid;
    int status; /* as from waitpid, once it has ended */
    struct witness witness;
    sigset_t original_mask;
    struct sigaction original_sigchld;
};

/* Searches PATH like a shell. Fails, naming the command, if it could not be started. */
bool child_start(struct child *child, char *const command[], struct error *error);

/* Passes signals on for up to `milliseconds`. True once the child has ended. */
bool child_wait(struct child *child, unsigned milliseconds);

/* The exit code for a waitpid status. If a signal ended the child, it ends this process too. */
int child_pass_on_status(int status);

/* Replaces this process with the command. Returns only to fail. */
bool become_command(char *const command[], struct error *error);
