/* Runs a command in a child that stands in for this process: it has our streams and signal
 * settings, gets once each signal that is sent to us, and dies if we are killed. When it stops, so
 * do we. One child at a time. */
#pragma once

#include "base/app/child/job_control.h"
#include "base/app/child/signal_watcher.h"
#include "base/error.h"

#include <signal.h>
#include <stdint.h>
#include <sys/types.h>

struct child {
    /* Optional: runs in the child, just before it becomes the command. */
    void (*prepare)(void *context);
    void *context;

    pid_t pid;
    int status; /* as from waitpid, once it has ended */
    uint64_t birth;
    struct signal_watcher watcher;
    struct job_control control;
    sigset_t original_mask;
    struct sigaction original_sigchld;
};

/* `child` is zeroed, but for its first two fields. Searches PATH like a shell. Fails, naming the
 * command, if it could not be started. */
bool child_start(struct child *child, char *const command[], struct error *error);

/* Lets go of the descriptors that this process inherited, but for stderr and `kept`. A pipe or a
 * lock then ends when the child closes it. */
void child_hand_over_descriptors(int kept);

/* Passes signals on for up to `milliseconds`. True once the child has ended. */
bool child_wait(struct child *child, unsigned milliseconds);

/* The exit code for a waitpid status. If a signal ended the child, it ends this process too. */
int child_pass_on_status(int status);

/* Replaces this process with the command. Returns only to fail. */
bool become_command(char *const command[], struct error *error);
