/* Keeps a shell's job control working for a child that makes a process group of its own.
 *
 * A shell puts a command in a new group, and gives that group the terminal. A program such as
 * timeout(1) then makes itself a group's leader, which changes nothing, since it is one already.
 * As our child it is not, so it leaves the group, and with that the terminal and its signals. This
 * process therefore hands both on. */
#pragma once

#include <signal.h>
#include <stdbool.h>

struct job_control {
    pid_t child;
    int terminal; /* -1 unless it is ours to hand on */
};

void job_control_begin(struct job_control *control, pid_t child);
/* Call it now and then: gives the terminal to the child's group whenever ours has it. */
void job_control_follow(const struct job_control *control);
/* Where to pass a signal on to, as kill(2) takes it: the child, or its group. */
pid_t job_control_target(const struct job_control *control, const siginfo_t *signal);
/* Takes the terminal back. */
void job_control_end(struct job_control *control);
