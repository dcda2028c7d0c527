#include "launch/process/keeper_start.h"

#include "base/os/clock.h"
#include "base/os/rawio.h"
#include "base/text/text.h"
#include "launch/process/launch.h"
#include "launch/process/site.h"
#include "launch/process/variables.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/wait.h>

enum {
    /* With a minute to spare for the saving, a node that dies loses at most five. */
    DEFAULT_INTERVAL_SECONDS = 240,
};

bool keeper_read_interval(uint64_t *interval, struct error *error)
{
    const char *text = site_value(VARIABLE_SAVE_EVERY);
    *interval = (uint64_t)DEFAULT_INTERVAL_SECONDS * NS_PER_SECOND;
    return !*text || parse_duration(text, interval) ||
           fail(error, VARIABLE_SAVE_EVERY " takes a time such as 10min, not \"%s\"", text);
}

/* The rank that gets the lock starts the keeper, which inherits it. */
static int win_election(const struct destination *destination)
{
    int fd = raw_open(folder_of(destination->place.stage).path, O_RDONLY | O_DIRECTORY);
    if (fd < 0 || KERNEL(flock, fd, LOCK_EX | LOCK_NB) == 0)
        return fd;
    raw_close(fd);
    return -1;
}

/* A launcher kills a rank with its process group, and waits until the rank's streams close. So the
 * keeper leaves the group, and keeps stderr until it has swept. */
static void become_keeper(int fd, bool forks_again, char *const words[], char *const variables[])
{
    KERNEL(setsid, 0);
    if (forks_again && KERNEL(clone, SIGCHLD) != 0)
        KERNEL(exit_group, 0);
    if (fd == STDIN_FILENO)
        KERNEL(fcntl, fd, F_SETFD, 0);
    else
        KERNEL(dup3, fd, STDIN_FILENO);
    KERNEL(close, STDOUT_FILENO);
    KERNEL(execve, (uintptr_t)words[0], (uintptr_t)words, (uintptr_t)variables);
    KERNEL(exit_group, 1);
}

pid_t keeper_start(const struct destination *destination, const char *program, bool is_detached)
{
    bool is_rank = destination->place.launch;
    /* The first process of a container would become the keeper's parent, and ends it anyway. */
    if ((is_detached && getpid() == 1) || (is_rank && !*destination->place.stage))
        return 0;
    int fd = is_rank ? win_election(destination) : destination->holder.fd;
    if (fd < 0)
        return 0;
    uint64_t orders[KEEPER_ORDERS] = {[KEEPER_ID] = destination->keeper,
                                      [KEEPER_STARTER] = (uint64_t)getpid(),
                                      [KEEPER_DEADLINE] = launch_job_deadline(),
                                      [KEEPER_IS_TASK] = is_detached && launch_is_slurm_task()};
    keeper_read_interval(&orders[KEEPER_INTERVAL], &(struct error){0});
    char text[KEEPER_ORDERS * VARIABLE_NUMBER_SIZE + 1], spool[PATH_MAX];
    variable_write(text, orders, KEEPER_ORDERS);
    snprintf(spool, sizeof spool, VARIABLE_SPOOL "=%s", site_value(VARIABLE_SPOOL));

    /* This child runs no handler of fork, and if it is to detach, its end sends us no SIGCHLD. */
    bool forks_again = is_detached && !orders[KEEPER_IS_TASK];
    uint64_t all = UINT64_MAX, before;
    KERNEL(rt_sigprocmask, SIG_BLOCK, (uintptr_t)&all, (uintptr_t)&before, sizeof all);
    long child = KERNEL(clone, !is_detached ? SIGCHLD : forks_again ? 0 : CLONE_PARENT);
    if (child == 0)
        become_keeper(fd, forks_again, (char *[]){(char *)program, text, NULL},
                      (char *[]){spool, NULL});
    if (child > 0 && forks_again)
        KERNEL(wait4, child, 0, __WALL);
    KERNEL(rt_sigprocmask, SIG_SETMASK, (uintptr_t)&before, 0, sizeof all);
    if (is_rank)
        raw_close(fd);
    return child > 0 && !is_detached ? (pid_t)child : 0;
}
