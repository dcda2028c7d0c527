/* Follows the program into the programs that it starts, even with an environment of their own.
 * These wrappers run in the children of vfork, so they use only the stack. */
#include "base/os/program.h"
#include "probe/books/children.h"
#include "probe/books/closing.h"
#include "probe/core/confinement.h"
#include "probe/core/core.h"
#include "probe/core/fork.h"
#include "probe/core/inheritance.h"
#include "probe/core/libc_call.h"
#include "probe/core/private_stack.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum launcher {
    EXECVE,
    EXECVPE,
    FEXECVE,
    EXECVEAT,
    SPAWN,
    SPAWNP,
    PIDFD_SPAWN,
    PIDFD_SPAWNP,
    LAUNCHER_COUNT,
};

struct start {
    enum launcher launcher;
    const char *path;
    char *const *arguments;
    int fd, flags;
    pid_t *pid; /* or a descriptor for the process */
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

static struct real reals[LAUNCHER_COUNT] = {
    {.name = "execve"},      {.name = "execvpe"},      {.name = "fexecve"},
    {.name = "execveat"},    {.name = "posix_spawn"},  {.name = "posix_spawnp"},
    {.name = "pidfd_spawn"}, {.name = "pidfd_spawnp"},
};

static int call_real(const struct start *start, char *const environment[])
{
    void *function = (void *)real_function(&reals[start->launcher]);
    switch (start->launcher) {
    case FEXECVE:
        return ((__typeof__(&fexecve))function)(start->fd, start->arguments, environment);
    case EXECVEAT:
        return ((int (*)(int, const char *, char *const *, char *const *, int))function)(
            start->fd, start->path, start->arguments, environment, start->flags);
    case SPAWN:
    case SPAWNP:
    case PIDFD_SPAWN:
    case PIDFD_SPAWNP:
        return ((__typeof__(&posix_spawn))function)(start->pid, start->path, start->actions,
                                                    start->attributes, start->arguments,
                                                    environment);
    default:
        return ((__typeof__(&execve))function)(start->path, start->arguments, environment);
    }
}

struct inspection {
    const struct start *start;
    char *const *environment;
    enum program_kind kind;
    enum child_fate fate;
};

static void inspect_program(void *context)
{
    struct inspection *inspection = context;
    const struct start *start = inspection->start;
    char path[PATH_MAX + 32];
    bool is_searched =
        start->launcher == EXECVPE || start->launcher == SPAWNP || start->launcher == PIDFD_SPAWNP;
    bool has_fd = start->launcher == FEXECVE ||
                  (start->launcher == EXECVEAT && start->fd != AT_FDCWD && *start->path != '/');
    if (has_fd)
        snprintf(path, sizeof path, "/proc/self/fd/%d%s%s", start->fd,
                 start->path && *start->path ? "/" : "", start->path ? start->path : "");
    struct error gap;
    inspection->kind = program_inspect(has_fd ? path : start->path, is_searched, &gap);
    bool is_traced = inspection->kind == PROGRAM_NEEDS_TRACING && probe_settings()->is_traced;
    if (inspection->kind >= PROGRAM_NEEDS_TRACING && !is_traced)
        probe_state_gap(gap.text);
    inspection->fate =
        inspection->kind >= PROGRAM_NEEDS_TRACING || !inheritance_is_possible() ? CHILD_IS_STATED
        : inspection->kind == PROGRAM_IS_LOADER ||
                !inheritance_is_meant(start->path, start->arguments, inspection->environment)
            ? CHILD_IS_EXEMPT
            : CHILD_IS_EXPECTED;
}

static struct child_slot *expect(const struct inspection *inspection, pid_t pid)
{
    return inspection->kind == PROGRAM_IS_MISSING
               ? NULL
               : children_expect(pid, inspection->fate, inspection->start->path ?: "a program");
}

static int spawn(struct start start, const struct inspection *inspection)
{
    pid_t child = 0;
    start.pid = start.pid ?: &child;
    probe_begin();
    int result = call_real(&start, inspection->environment);
    if (result == 0)
        expect(inspection, start.launcher < PIDFD_SPAWN ? *start.pid : 0);
    return result;
}

static int become(const struct start *start, const struct inspection *inspection)
{
    if (inspection->kind != PROGRAM_IS_MISSING)
        books_hand_over();
    struct child_slot *slot = expect(inspection, getpid());
    probe_note_ending(ENDING_EXEC, 0);
    int result = call_real(start, inspection->environment);
    probe_note_ending(ENDING_UNSEEN, 0);
    children_retract(slot);
    return result;
}

static int launch_recorded(const struct start *start, char *const environment[])
{
    if (start->launcher >= SPAWN)
        note_sharing();
    if (!probe_settings() || (!start->path && start->launcher != FEXECVE))
        return call_real(start, environment);
    confinement_state_gap();
    char *entries[inheritance_size(environment)];
    inheritance_fill(entries, environment);
    struct inspection inspection = {start, .environment = entries};
    run_on_private_stack(inspect_program, &inspection);
    return start->launcher >= SPAWN ? spawn(*start, &inspection) : become(start, &inspection);
}

EXPORT int execve(const char *path, char *const argv[], char *const envp[])
{
    return launch_recorded(&(struct start){EXECVE, path, .arguments = argv}, envp);
}

EXPORT int execvpe(const char *file, char *const argv[], char *const envp[])
{
    return launch_recorded(&(struct start){EXECVPE, file, .arguments = argv}, envp);
}

EXPORT int execv(const char *path, char *const argv[])
{
    return launch_recorded(&(struct start){EXECVE, path, .arguments = argv}, environ);
}

EXPORT int execvp(const char *file, char *const argv[])
{
    return launch_recorded(&(struct start){EXECVPE, file, .arguments = argv}, environ);
}

EXPORT int fexecve(int fd, char *const argv[], char *const envp[])
{
    return launch_recorded(&(struct start){FEXECVE, .arguments = argv, .fd = fd}, envp);
}

EXPORT int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags)
{
    return launch_recorded(&(struct start){EXECVEAT, path, argv, fd, .flags = flags}, envp);
}

EXPORT int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                       const posix_spawnattr_t *attributes, char *const argv[], char *const envp[])
{
    return launch_recorded(&(struct start){SPAWN, path, argv, 0, 0, pid, actions, attributes},
                           envp);
}

EXPORT int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
                        const posix_spawnattr_t *attributes, char *const argv[], char *const envp[])
{
    return launch_recorded(&(struct start){SPAWNP, file, argv, 0, 0, pid, actions, attributes},
                           envp);
}

VERSION_OF(pidfd_spawn, "GLIBC_2.39");
EXPORT int wrap_pidfd_spawn(int *fd, const char *path, const posix_spawn_file_actions_t *actions,
                            const posix_spawnattr_t *attributes, char *const argv[],
                            char *const envp[])
{
    return launch_recorded(&(struct start){PIDFD_SPAWN, path, argv, 0, 0, fd, actions, attributes},
                           envp);
}

VERSION_OF(pidfd_spawnp, "GLIBC_2.39");
EXPORT int wrap_pidfd_spawnp(int *fd, const char *file, const posix_spawn_file_actions_t *actions,
                             const posix_spawnattr_t *attributes, char *const argv[],
                             char *const envp[])
{
    return launch_recorded(&(struct start){PIDFD_SPAWNP, file, argv, 0, 0, fd, actions, attributes},
                           envp);
}

static int launch_listed(enum launcher launcher, const char *path, const char *first, va_list *rest,
                         bool lists_environment)
{
    size_t count = 0;
    va_list counting;
    va_copy(counting, *rest);
    for (const char *argument = first; argument; argument = va_arg(counting, const char *))
        count++;
    va_end(counting);

    char *arguments[count + 1];
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(*rest, char *);
    return launch_recorded(&(struct start){launcher, path, .arguments = arguments},
                           lists_environment ? va_arg(*rest, char *const *) : environ);
}

EXPORT int execl(const char *path, const char *arg, ...)
{
    va_list rest;
    va_start(rest, arg);
    int result = launch_listed(EXECVE, path, arg, &rest, false);
    va_end(rest);
    return result;
}

EXPORT int execlp(const char *file, const char *arg, ...)
{
    va_list rest;
    va_start(rest, arg);
    int result = launch_listed(EXECVPE, file, arg, &rest, false);
    va_end(rest);
    return result;
}

EXPORT int execle(const char *path, const char *arg, ...)
{
    va_list rest;
    va_start(rest, arg);
    int result = launch_listed(EXECVE, path, arg, &rest, true);
    va_end(rest);
    return result;
}
