/* The ways of starting and ending processes. usage: process_cases CASE [ARG...] */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char *const no_environment[] = {NULL};

static int status_of(pid_t child)
{
    int status;
    return waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : 99;
}

/* What a program can see of its surroundings as it starts. */
static int surroundings(char **arguments)
{
    (void)arguments;
    printf("errno %d\n", errno);
    for (int fd = 0; fd < 64; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            printf("descriptor %d\n", fd);
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < 32; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        if (action.sa_handler != SIG_DFL || sigismember(&blocked, number))
            printf("signal %d %d %d\n", number, action.sa_handler == SIG_IGN,
                   sigismember(&blocked, number));
    }
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, "WEFT_", 5) != 0 && strncmp(*entry, "LD_PRELOAD=", 11) != 0)
            puts(*entry);
    return 0;
}

/* Starts /bin/echo in each way, with a word that names the way, and with no environment. */
static int launches(char **arguments)
{
    (void)arguments;
    pid_t child;
    int failures = 0;
    if ((child = vfork()) == 0) { // NOLINT(clang-analyzer-security.insecureAPI.vfork)
        execle("/bin/echo", "echo", "vfork", NULL, no_environment);
        _exit(1);
    }
    failures += status_of(child);
    if ((child = fork()) == 0) {
        clearenv();
        execlp("/bin/echo", "echo", "fork", NULL);
        _exit(1);
    }
    failures += status_of(child);
    if ((child = fork()) == 0)
        _exit(fexecve(open("/bin/echo", O_RDONLY), (char *[]){"echo", "fexecve", NULL},
                      no_environment));
    failures += status_of(child);
    failures += posix_spawnp(&child, "echo", NULL, NULL, (char *[]){"echo", "spawn", NULL},
                             no_environment) ||
                status_of(child);
    failures += system("/bin/echo system");
    failures += execv("/nonexistent", (char *[]){"x", NULL}) != -1 || errno != ENOENT;
    return failures;
}

static void *leave(void *unused)
{
    (void)unused;
    exit(7);
}

/* HOW: each ends with status 7. */
static int ends(char **arguments)
{
    pthread_t thread;
    if (strcmp(arguments[0], "_exit") == 0)
        _exit(7);
    if (strcmp(arguments[0], "quick_exit") == 0)
        quick_exit(7);
    if (strcmp(arguments[0], "thread") == 0 && pthread_create(&thread, NULL, leave, NULL) == 0)
        pthread_join(thread, NULL);
    if (strcmp(arguments[0], "closing") == 0)
        for (int fd = 0; fd < 1024; fd++)
            close(fd);
    return 7;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*run)(char **arguments);
    } cases[] = {{"surroundings", surroundings}, {"launches", launches}, {"ends", ends}};
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0)
            return cases[i].run(argv + 2);
    return 2;
}
