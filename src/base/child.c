#include "base/child.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Job control stays with the kernel, so that a shell sees this process stop and go on. */
static sigset_t watched_signals(void)
{
    sigset_t signals;
    sigfillset(&signals);
    sigdelset(&signals, SIGTSTP);
    sigdelset(&signals, SIGTTIN);
    sigdelset(&signals, SIGTTOU);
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
    sigset_t watched = watched_signals();
    sigprocmask(SIG_BLOCK, &watched, &child->original_mask);
    /* An inherited SIG_IGN would make the kernel discard the child's status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &child->original_sigchld);

    pid_t parent = getpid();
    child->pid = fork();
    if (child->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent)
            raise(SIGKILL);
        restore_signals(child);
        execvp(command[0], command);
        _exit(write(report[1], &errno, sizeof errno) < 0 ? 126 : 127);
    }
    int cause = errno;
    close(report[1]);
    witness_start(&child->witness, command);
    bool started = child->pid > 0 && read(report[0], &cause, sizeof cause) <= 0;
    close(report[0]);
    if (started)
        return true;
    witness_dismiss(&child->witness);
    if (child->pid > 0)
        waitpid(child->pid, NULL, 0);
    restore_signals(child);
    errno = cause;
    return fail_to_run(command[0], error);
}

static void pass_on(struct child *child, const siginfo_t *signal)
{
    if (signal->si_signo == SIGCHLD || signal->si_pid == getpid() ||
        witness_has_seen(&child->witness, child->pid, signal) || signal->si_pid == child->pid)
        return;
    if (signal->si_code == SI_QUEUE)
        sigqueue(child->pid, signal->si_signo, signal->si_value);
    else
        kill(child->pid, signal->si_signo);
}

bool child_wait(struct child *child, unsigned milliseconds)
{
    sigset_t watched = watched_signals();
    uint64_t deadline = clock_now() + (uint64_t)milliseconds * NS_PER_MS;
    while (waitpid(child->pid, &child->status, WNOHANG) == 0) {
        uint64_t now = clock_now();
        if (now >= deadline)
            return false;
        struct timespec left = {(time_t)((deadline - now) / NS_PER_SECOND),
                                (long)((deadline - now) % NS_PER_SECOND)};
        siginfo_t signal;
        if (sigtimedwait(&watched, &signal, &left) > 0)
            pass_on(child, &signal);
        witness_follow(&child->witness, child->pid);
    }
    witness_dismiss(&child->witness);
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
    int number = WTERMSIG(status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    fflush(NULL);
    prctl(PR_SET_DUMPABLE, 0); /* our core must not replace the program's */
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    return 128 + number;
}
