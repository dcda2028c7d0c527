/* Follows the program into the programs that it starts, even with an environment of their own.
 * These wrappers run in the children of vfork, so they use only the stack. */
#include "probe/core.h"

#include <dlfcn.h>
#include <errno.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#define PRELOAD_PREFIX "LD_PRELOAD="

enum launcher {
    EXECVE,
    EXECVPE,
    FEXECVE,
    EXECVEAT,
    SPAWN,
    SPAWNP,
    LAUNCHER_COUNT,
};

struct launch {
    enum launcher launcher;
    const char *path;
    char *const *arguments;
    int fd, flags;
    pid_t *pid;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

static void *real[LAUNCHER_COUNT];

__attribute__((constructor)) static void find_launchers(void)
{
    static const char *const names[LAUNCHER_COUNT] = {"execve",   "execvpe",     "fexecve",
                                                      "execveat", "posix_spawn", "posix_spawnp"};
    for (size_t i = 0; i < LAUNCHER_COUNT; i++)
        real[i] = dlsym(RTLD_NEXT, names[i]);
}

static int call_real(const struct launch *launch, char *const environment[])
{
    void *function = real[launch->launcher];
    switch (launch->launcher) {
    case FEXECVE:
        return ((__typeof__(&fexecve))function)(launch->fd, launch->arguments, environment);
    case EXECVEAT:
        return ((int (*)(int, const char *, char *const *, char *const *, int))function)(
            launch->fd, launch->path, launch->arguments, environment, launch->flags);
    case SPAWN:
    case SPAWNP:
        return ((__typeof__(&posix_spawn))function)(launch->pid, launch->path, launch->actions,
                                                    launch->attributes, launch->arguments,
                                                    environment);
    default:
        return ((__typeof__(&execve))function)(launch->path, launch->arguments, environment);
    }
}

static int launch_with(const struct launch *launch, char *const environment[])
{
    if (launch->launcher >= SPAWN)
        return call_real(launch, environment);
    probe_note_ending(ENDING_EXEC, 0);
    int result = call_real(launch, environment);
    probe_note_ending(ENDING_UNSEEN, 0);
    return result;
}

static size_t count_entries(char *const entries[])
{
    size_t count = 0;
    while (entries && entries[count])
        count++;
    return count;
}

/* The position of the entry with the same name as `like`, or `count`. */
static size_t find_entry(char *const entries[], size_t count, const char *like)
{
    size_t prefix = strcspn(like, "=") + 1, i = 0;
    while (i < count && strncmp(entries[i], like, prefix) != 0)
        i++;
    return i;
}

static int launch_recorded(const struct launch *launch, char *const environment[])
{
    if (!real[EXECVE])
        find_launchers();
    const struct settings *settings = probe_settings();
    if (!settings)
        return call_real(launch, environment);

    size_t count = count_entries(environment);
    char *entries[count + INHERITED_VARIABLES + 2];
    for (size_t i = 0; i < count; i++)
        entries[i] = environment[i];
    for (size_t i = 0; i < INHERITED_VARIABLES; i++)
        if (settings->inherited[i][0] &&
            find_entry(entries, count, settings->inherited[i]) == count)
            entries[count++] = (char *)settings->inherited[i];

    size_t position = find_entry(entries, count, PRELOAD_PREFIX);
    const char *others = position < count ? entries[position] + strlen(PRELOAD_PREFIX) : "";
    char preload[sizeof PRELOAD_PREFIX + strlen(others) + 1 + strlen(settings->library)];
    if (!strstr(others, basename(settings->library))) {
        stpcpy(stpcpy(stpcpy(stpcpy(preload, PRELOAD_PREFIX), others), *others ? ":" : ""),
               settings->library);
        entries[position] = preload;
        count += position == count;
    }
    entries[count] = NULL;
    return launch_with(launch, entries);
}

EXPORT int execve(const char *path, char *const argv[], char *const envp[])
{
    return launch_recorded(&(struct launch){EXECVE, path, .arguments = argv}, envp);
}

EXPORT int execvpe(const char *file, char *const argv[], char *const envp[])
{
    return launch_recorded(&(struct launch){EXECVPE, file, .arguments = argv}, envp);
}

EXPORT int execv(const char *path, char *const argv[])
{
    return launch_recorded(&(struct launch){EXECVE, path, .arguments = argv}, environ);
}

EXPORT int execvp(const char *file, char *const argv[])
{
    return launch_recorded(&(struct launch){EXECVPE, file, .arguments = argv}, environ);
}

EXPORT int fexecve(int fd, char *const argv[], char *const envp[])
{
    return launch_recorded(&(struct launch){FEXECVE, .arguments = argv, .fd = fd}, envp);
}

EXPORT int execveat(int fd, const char *path, char *const argv[], char *const envp[], int flags)
{
    return launch_recorded(&(struct launch){EXECVEAT, path, argv, fd, .flags = flags}, envp);
}

EXPORT int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                       const posix_spawnattr_t *attributes, char *const argv[], char *const envp[])
{
    return launch_recorded(&(struct launch){SPAWN, path, argv, 0, 0, pid, actions, attributes},
                           envp);
}

EXPORT int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
                        const posix_spawnattr_t *attributes, char *const argv[], char *const envp[])
{
    return launch_recorded(&(struct launch){SPAWNP, file, argv, 0, 0, pid, actions, attributes},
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
    return launch_recorded(&(struct launch){launcher, path, .arguments = arguments},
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
