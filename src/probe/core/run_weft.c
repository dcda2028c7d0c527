#include "probe/core/run_weft.h"

#include "base/os/rawio.h"
#include "base/os/say.h"
#include "probe/core/core.h"

#include <signal.h>
#include <sys/wait.h>

static void become_weft(const struct weft_run *run)
{
    uint64_t all = UINT64_MAX;
    int last_silent = run->may_speak && may_use_stderr() ? STDOUT_FILENO : STDERR_FILENO;
    long null = KERNEL(openat, AT_FDCWD, (uintptr_t) "/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= last_silent; fd++)
        KERNEL(dup3, null, fd);
    if (run->folder)
        KERNEL(chdir, (uintptr_t)run->folder);
    KERNEL(rt_sigprocmask, SIG_UNBLOCK, (uintptr_t)&all, 0, sizeof all);
    KERNEL(execve, (uintptr_t)probe_neighbour("../../bin/weft").path, (uintptr_t)run->words,
           (uintptr_t)run->variables);
}

/* The program must get no SIGCHLD, and an exec brings that back. So a child that gives none starts
 * the command and waits for it. */
bool run_weft(const struct weft_run *run)
{
    int status = -1;
    uint64_t all = UINT64_MAX, before;
    KERNEL(rt_sigprocmask, SIG_BLOCK, (uintptr_t)&all, (uintptr_t)&before, sizeof all);
    long child = KERNEL(clone, 0);
    if (child == 0) {
        KERNEL(rt_sigaction, SIGCHLD, (uintptr_t)(const uint64_t[4]){0}, 0, sizeof all);
        child = KERNEL(clone, SIGCHLD);
        if (child == 0)
            become_weft(run);
        else
            KERNEL(wait4, child, (uintptr_t)&status);
        KERNEL(exit_group, child == 0 ? 2 : !WIFEXITED(status) || WEXITSTATUS(status) > 1);
    }
    KERNEL(rt_sigprocmask, SIG_SETMASK, (uintptr_t)&before, 0, sizeof all);
    while (child > 0 && KERNEL(wait4, child, (uintptr_t)&status, __WALL) == -EINTR)
        continue;
    return status == 0;
}
