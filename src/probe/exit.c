/* Ends the stream when the process ends. */
#include "probe/core.h"
#include "probe/xrt/library.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static void finish_at_exit(int status, void *unused)
{
    (void)unused;
    if (!probe_has_begun())
        return;
    xrt_state_unseen_use();
    probe_note_ending(ENDING_EXIT, status);
    probe_finish();
}

/* Registered this early, the handler runs after every destructor of the program and its libraries,
 * which may still have calls to record. */
__attribute__((constructor)) static void watch_exit(void)
{
    on_exit(finish_at_exit, NULL);
    at_quick_exit(probe_finish);
}

/* Its handlers are not told the status. */
EXPORT void quick_exit(int status)
{
    probe_note_ending(ENDING_EXIT, status);
    ((void (*)(int))dlsym(RTLD_NEXT, "quick_exit"))(status);
    __builtin_unreachable();
}

EXPORT void _exit(int status)
{
    probe_note_ending(ENDING_EXIT, status);
    probe_finish();
    for (;;)
        syscall(SYS_exit_group, status);
}

EXPORT void _Exit(int status)
{
    _exit(status);
}
