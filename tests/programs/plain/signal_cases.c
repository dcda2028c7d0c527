/* usage: signal_cases CASE [ARGUMENT] */
#include "cases.h"

#include <signal.h>
#include <sys/resource.h>

static volatile sig_atomic_t arrivals, value;

static void count(int number, siginfo_t *info, void *context)
{
    (void)number, (void)context;
    arrivals++;
    value = info->si_code == SI_QUEUE ? info->si_value.sival_int : 0;
}

/* A real-time signal, since two of those never merge. The last ends the count. */
static void counts(void)
{
    struct sigaction action = {.sa_sigaction = count, .sa_flags = SA_SIGINFO};
    sigset_t last;
    int number;
    sigemptyset(&last);
    sigaddset(&last, SIGRTMIN + 1);
    sigprocmask(SIG_BLOCK, &last, NULL);
    sigaction(SIGRTMIN, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if (*argument)
        setpgid(0, 0);
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    sigwait(&last, &number);
    dprintf(STDOUT_FILENO, "%d %d\n", arrivals, value);
}

static void show_action(int number)
{
    struct sigaction action;
    sigaction(number, NULL, &action);
    dprintf(STDOUT_FILENO, "%d\n",
            action.sa_handler == SIG_DFL   ? 0
            : action.sa_handler == SIG_IGN ? 1
                                           : 2);
}

/* Looks at the action, changes it and puts it back, as libraries do; then dies of the signal. */
static void restores_default(void)
{
    int number = (int)strtol(argument, NULL, 10);
    struct sigaction old;
    show_action(number);
    sigaction(number, &(struct sigaction){.sa_sigaction = count, .sa_flags = SA_SIGINFO}, &old);
    raise(number);
    sigaction(number, &old, NULL);
    dprintf(STDOUT_FILENO, "%d %d\n", arrivals, signal(number, SIG_IGN) == SIG_DFL);
    raise(number);
    signal(number, SIG_DFL);
    show_action(number);
    require(write(create("out"), data, 77) == 77);
    raise(number);
}

static void raise_again(int number)
{
    raise(number);
}

static void resets_handler(void)
{
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = raise_again, .sa_flags = SA_RESETHAND},
              NULL);
    require(write(create("out"), data, 77) == 77);
    raise(SIGTERM);
}

static void *write_for_ever(void *name)
{
    for (int fd = create(name);;)
        require(write(fd, data, 1) == 1);
    return NULL;
}

static void writes_in_threads(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, write_for_ever, "out0");
    write_for_ever("out1");
}

/* Its data file gets descriptor 2, and then the recorder fails. */
static void reuses_stderr(void)
{
    close(STDERR_FILENO);
    int fd = create("out");
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){20000, 20000});
    if (*argument)
        execl("/proc/self/exe", "signal_cases", "fills_stderr", NULL);
    for (int i = 0; i < 10000; i++)
        require(write(fd, "x", 1) == 1);
}

static void fills_stderr(void)
{
    for (int i = 0; i < 10000; i++)
        require(write(STDERR_FILENO, "x", 1) == 1);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(counts),
                                             CASE(restores_default),
                                             CASE(writes_in_threads),
                                             CASE(reuses_stderr),
                                             CASE(fills_stderr),
                                             CASE(resets_handler),
                                             {0}};
    return run_case(cases, argc, argv);
}
