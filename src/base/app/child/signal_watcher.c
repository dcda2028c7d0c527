#include "base/app/child/signal_watcher.h"

#include "base/os/clock.h"
#include "base/os/folder.h"
#include "base/os/process.h"
#include "base/os/rawio.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    GRACE_MS = 50, /* for a sender that goes through the processes one by one */
    ANSWER_MS = 2000,
    WATCH_MS = 100,
};

#define TITLE "(witness)"

struct question {
    int signal;    /* 0 for an order to watch, which gets no answer */
    pid_t process; /* that sent the signal, or is to be watched */
    bool is_seen;
};

/* pkill must choose the watcher when it chooses the child, and not when it looks for weft. So of
 * this process's name and command line only the child's command stays. */
static void disguise(char *const command[])
{
    char *start = program_invocation_name;
    prctl(PR_SET_NAME, TITLE);
    if (command[0] > start + sizeof TITLE && environ[0] && command[0] < environ[0])
        memcpy(memset(start, ' ', (size_t)(command[0] - start) - 1), TITLE, sizeof TITLE - 1);
}

/* timeout(1) signals its child and then its group, and a terminal's end brings several SIGHUPs. A
 * program gets those as one, since they come before it has woken. So what follows a signal that was
 * seen so closely counts as seen too, unless it is of the kind that queues. */
static bool has_received(int number, pid_t sender)
{
    static uint64_t merges_until[NSIG];
    bool may_merge = number < SIGRTMIN && clock_now() < merges_until[number];
    sigset_t only;
    siginfo_t signal;
    sigemptyset(&only);
    sigaddset(&only, number);
    while (sigtimedwait(&only, &signal, &(struct timespec){.tv_nsec = GRACE_MS * NS_PER_MS}) > 0) {
        if (signal.si_pid == sender) {
            merges_until[number] = clock_now() + GRACE_MS * NS_PER_MS;
            return true;
        }
    }
    return may_merge;
}

static void watch_until_next_order(int socket, pid_t process)
{
    for (pid_t parent = getppid(); poll(&(struct pollfd){socket, POLLIN, 0}, 1, WATCH_MS) == 0;)
        if (!process_is_stopped(process))
            kill(parent, SIGCONT);
}

static void answer_questions(int socket)
{
    for (struct question question; read(socket, &question, sizeof question) == sizeof question;) {
        if (question.signal) {
            question.is_seen = has_received(question.signal, question.process);
            send(socket, &question, sizeof question, MSG_NOSIGNAL);
        } else if (question.process) {
            watch_until_next_order(socket, question.process);
        }
    }
}

void signal_watcher_start(struct signal_watcher *watcher, char *const command[])
{
    int ends[2];
    *watcher = (struct signal_watcher){0};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    pid_t pid = fork();
    if (pid == 0) {
        sigset_t all;
        sigfillset(&all);
        sigprocmask(SIG_SETMASK, &all, NULL);
        disguise(command);
        dup2(ends[1], STDIN_FILENO);
        close_from(STDIN_FILENO + 1);
        answer_questions(STDIN_FILENO);
        _exit(0);
    }
    close(ends[1]);
    if (pid > 0)
        *watcher = (struct signal_watcher){pid, .socket = ends[0]};
    else
        close(ends[0]);
}

void signal_watcher_follow(struct signal_watcher *watcher, pid_t child)
{
    bool leaves = watcher->pid && !watcher->has_left_group && getpgid(child) != getpgrp() &&
                  setpgid(watcher->pid, watcher->pid) == 0;
    sigset_t waiting;
    sigpending(&waiting);
    sigandset(&watcher->waiting_as_it_left, &waiting,
              leaves ? &waiting : &watcher->waiting_as_it_left);
    watcher->has_left_group |= leaves;
}

bool signal_watcher_has_seen(struct signal_watcher *watcher, pid_t child, const siginfo_t *signal)
{
    /* With none, all that can be told is that a terminal signals its whole foreground group. */
    if (!watcher->pid)
        return signal->si_code == SI_KERNEL && signal->si_signo != SIGALRM;
    struct question question = {signal->si_signo, signal->si_pid, false};
    if (send(watcher->socket, &question, sizeof question, MSG_NOSIGNAL) < 0 ||
        poll(&(struct pollfd){watcher->socket, POLLIN, 0}, 1, ANSWER_MS) <= 0 ||
        read(watcher->socket, &question, sizeof question) != sizeof question) {
        signal_watcher_stop(watcher);
        return false;
    }
    bool was_apart =
        watcher->has_left_group && !sigismember(&watcher->waiting_as_it_left, signal->si_signo);
    return question.is_seen && (was_apart || getpgid(child) == getpgrp());
}

bool signal_watcher_watch(const struct signal_watcher *watcher, pid_t child)
{
    static struct question order;
    order.process = child;
    return watcher->pid && send(watcher->socket, &order, sizeof order, MSG_NOSIGNAL) > 0;
}

void signal_watcher_stop(struct signal_watcher *watcher)
{
    if (!watcher->pid)
        return;
    close(watcher->socket);
    kill(watcher->pid, SIGCONT);
    waitpid(watcher->pid, NULL, 0);
    watcher->pid = 0;
}
