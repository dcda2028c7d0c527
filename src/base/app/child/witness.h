/* Tells whether a signal that came to this process also went to its child.
 *
 * The kernel does not say whether a signal was sent to one process, to its group, or to every
 * process of a job, as a scheduler does. So a second child stands by with all signals blocked. What
 * it has received from the same sender, the first child has received too. */
#pragma once

#include <signal.h>
#include <stdbool.h>

struct witness {
    pid_t pid; /* 0 if there is none */
    int socket;
    bool has_left_group;
};

/* `command` is the child's. */
void witness_start(struct witness *witness, char *const command[]);
/* Call it now and then: the witness leaves this process's group when the child does. */
void witness_follow(struct witness *witness, pid_t child);
bool witness_has_seen(struct witness *witness, pid_t child, const siginfo_t *signal);
/* Before this process stops: has it continued as soon as the child is no longer stopped, which may
 * happen with no signal to us. A child of 0 ends that. False if there is no witness to do it. */
bool witness_watch(const struct witness *witness, pid_t child);
void witness_dismiss(struct witness *witness);
