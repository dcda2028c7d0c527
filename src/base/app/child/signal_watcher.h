/* Tells whether a signal that came to this process also went to its child.
 *
 * The kernel does not say whether a signal was sent to one process, to its group, or to every
 * process of a job, as a scheduler does. So a second child stands by with all signals blocked. What
 * it has received from the same sender, the first child has received too. */
#pragma once

#include <signal.h>
#include <stdbool.h>

struct signal_watcher {
    pid_t pid; /* 0 if there is none */
    int socket;
    bool has_left_group;
    sigset_t waiting_as_it_left; /* these may have come to it through the group */
};

/* `command` is the child's. */
void signal_watcher_start(struct signal_watcher *watcher, char *const command[]);
/* Call it now and then: the watcher leaves this process's group when the child does. */
void signal_watcher_follow(struct signal_watcher *watcher, pid_t child);
bool signal_watcher_has_seen(struct signal_watcher *watcher, pid_t child, const siginfo_t *signal);
/* Before this process stops: has it continued as soon as the child is no longer stopped, which may
 * happen with no signal to us. A child of 0 ends that. False if there is no watcher to do it. */
bool signal_watcher_watch(const struct signal_watcher *watcher, pid_t child);
void signal_watcher_stop(struct signal_watcher *watcher);
