#include "base/os/checkers.h"

#include "arch/arch.h"

#if __has_include(<valgrind/helgrind.h>)
#include <valgrind/helgrind.h> /* before drd.h, which replaces some of its macros */

#include <valgrind/drd.h>
#include <valgrind/memcheck.h>

bool checkers_are_running(void)
{
    return RUNNING_ON_VALGRIND;
}

void checkers_ignore_races(const void *start, size_t size)
{
    VALGRIND_HG_DISABLE_CHECKING(start, size);
    VALGRIND_DO_CLIENT_REQUEST_STMT(VG_USERREQ__DRD_START_SUPPRESSION, start, size, 0, 0, 0);
}

void call_on_announced_stack(void *context, void (*work)(void *context), char *start, size_t size)
{
    if (DRD_GET_DRD_THREADID) { /* which aborts in a thread that has been on another stack */
        work(context);
        return;
    }
    unsigned id = VALGRIND_STACK_REGISTER(start, start + size);
    call_on_stack(context, work, start + size, size);
    VALGRIND_STACK_DEREGISTER(id);
    (void)VALGRIND_MAKE_MEM_DEFINED(start, size);
}
#else
bool checkers_are_running(void)
{
    return false;
}

void checkers_ignore_races(const void *start, size_t size)
{
    (void)start, (void)size;
}

void call_on_announced_stack(void *context, void (*work)(void *context), char *start, size_t size)
{
    call_on_stack(context, work, start + size, size);
}
#endif
