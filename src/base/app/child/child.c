#include "base/app/child/child.h"

#include "base/os/clock.h"
#include "base/range.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static sigset_t all_signals(void)
{
    sigset_t signals;
    sigfillset(&signals);
    return signals;
}

static void restore_signals(const struct child *child)
{
    sigaction(SIGCHLD, &child->original_sigchld, NULL);
    sigprocmask(SIG_SETMASK, &child->original_mask, NULL);
}

static bool fail_to_run(const char *name, struct error *error)
{
    if (errno == ENOENT && !strchr(name, '/'))
        return fail(error, "cannot run %s: command not found", name);
    return fail_errno(error, "cannot run %s", name);
}

bool become_command(char *const command[], struct error *error)
{
    execvp(command[0], command);
    return fail_to_run(command[0], error);
}

bool child_start(struct child *child, char *const command[], struct error *error)
{
    int report[2]; /* carries errno if the exec fails, and closes if it succeeds */
    if (pipe2(report, O_CLOEXEC) != 0)
        return fail_to_run(command[0], error);
    sigset_t watched = all_signals();
    sigprocmask(SIG_BLOCK, &watched, &child->original_mask);
    /* An inherited SIG_IGN would make the kernel discard the child's status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &child->original_sigchld);

    pid_t parent = getpid();
    child->pid = fork();
    if (child->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent)
            raise(SIGKILL);
        if (child->prepare)
            child->prepare(child->context);
        restore_signals(child);
        execvp(command[0], command);
        _exit(write(report[1], &errno, sizeof errno) < 0 ? 126 : 127);
    }
    int cause = errno;
    close(report[1]);
    signal_watcher_start(&child->watcher, command);
    bool started = child->pid > 0 && read(report[0], &cause, sizeof cause) <= 0;
    close(report[0]);
    if (started) {
        job_control_begin(&child->control, child->pid);
        child->birth = clock_now();
        return true;
    }
    signal_watcher_stop(&child->watcher);
    if (child->pid > 0)
        waitpid(child->pid, NULL, 0);
    restore_signals(child);
    errno = cause;
    return fail_to_run(command[0], error);
}

void child_hand_over_descriptors(int kept)
{
    DIR *folder = opendir("/proc/self/fd");
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        /* Those that we have opened close on exec. */
        if (*entry->d_name != '.' && fd != STDERR_FILENO && fd != kept && fcntl(fd, F_GETFD) == 0)
            dup3(nothing, fd, O_CLOEXEC);
    }
    if (folder)
        closedir(folder);
    if (nothing >= 0)
        close(nothing);
}

/* The kernel drops a pending SIGCONT when a stop comes, and the reverse. So the watcher may have
 * lost this one, and passing it on would undo the later. */
static bool is_overtaken(int number)
{
    sigset_t pending;
    sigpending(&pending);
    if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU)
        return sigismember(&pending, SIGCONT);
    return number == SIGCONT && (sigismember(&pending, SIGTSTP) || sigismember(&pending, SIGTTIN) ||
                                 sigismember(&pending, SIGTTOU));
}

static void pass_on(struct child *child, const siginfo_t *signal)
{
    bool is_own =
        signal->si_pid == getpid() || (signal->si_pid && signal->si_pid == child->watcher.pid);
    if (signal->si_signo == SIGCHLD || is_own ||
        signal_watcher_has_seen(&child->watcher, child->pid, signal) ||
        signal->si_pid == child->pid || is_overtaken(signal->si_signo))
        return;
    if (signal->si_code == SI_QUEUE)
        sigqueue(child->pid, signal->si_signo, signal->si_value);
    else
        kill(job_control_target(&child->control, signal), signal->si_signo);
}

/* Lets a signal have its default action on this process. */
static void suffer(int number)
{
    sigset_t only, before;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    raise(number); /* while it is blocked, or one that is pending would stop us a second time */
    sigprocmask(SIG_UNBLOCK, &only, &before);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

/* Whoever waits for this process must see it stop when the child does. */
static void stop_like_child(struct child *child)
{
    sigset_t pending;
    sigpending(&pending);
    if (sigismember(&pending, SIGCONT) || !signal_watcher_watch(&child->watcher, child->pid))
        return;
    suffer(WSTOPSIG(child->status));
    signal_watcher_watch(&child->watcher, 0);
}

static bool has_ended(struct child *child)
{
    pid_t changed = waitpid(child->pid, &child->status, WNOHANG | WUNTRACED);
    if (changed <= 0 || !WIFSTOPPED(child->status))
        return changed != 0;
    stop_like_child(child);
    return false;
}

bool child_wait(struct child *child, unsigned milliseconds)
{
    sigset_t watched = all_signals();
    uint64_t deadline = clock_now() + (uint64_t)milliseconds * NS_PER_MS;
    while (!has_ended(child)) {
        uint64_t now = clock_now();
        if (now >= deadline)
            return false;
        /* Nothing tells us when the child leaves our group, but most do so as they start. */
        uint64_t pause = min_u64(deadline - now, now - child->birth + NS_PER_MS);
        struct timespec left = {(time_t)(pause / NS_PER_SECOND), (long)(pause % NS_PER_SECOND)};
        siginfo_t signal;
        bool has_signal = sigtimedwait(&watched, &signal, &left) > 0;
        job_control_follow(&child->control);
        if (has_signal)
            pass_on(child, &signal);
        signal_watcher_follow(&child->watcher, child->pid);
    }
    job_control_end(&child->control);
    signal_watcher_stop(&child->watcher);
    /* What is still pending was meant for the child. */
    while (sigtimedwait(&watched, NULL, &(struct timespec){0}) > 0)
        continue;
    restore_signals(child);
    return true;
}

int child_pass_on_status(int status)
{
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    fflush(NULL);
    prctl(PR_SET_DUMPABLE, 0); /* our core must not replace the program's */
    suffer(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}
