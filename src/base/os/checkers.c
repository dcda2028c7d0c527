#include "base/os/checkers.h"

#if __has_include(<valgrind/helgrind.h>)
#include <valgrind/helgrind.h> /* before drd.h, which replaces some of its macros */

#include <valgrind/drd.h>

bool checkers_are_running(void)
{
    return RUNNING_ON_VALGRIND;
}

void checkers_ignore_races(const void *start, size_t size)
{
    VALGRIND_HG_DISABLE_CHECKING(start, size);
    VALGRIND_DO_CLIENT_REQUEST_STMT(VG_USERREQ__DRD_START_SUPPRESSION, start, size, 0, 0, 0);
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
#endif
