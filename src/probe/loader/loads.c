#include "probe/loader/loads.h"

#include "probe/core/core.h"
#include "probe/loader/copies.h"
#include "probe/loader/modules.h"

#define LIBRARIES "a library of MPI, DAOS, HDF5, netCDF, io_uring or XRT "

/* Before this, a sanitizer may not have started, and nothing can be said. */
static bool has_started;

/* Returns whether there was a new library to bind. */
static bool look(void)
{
    int saved_errno = errno;
    bool has_bound = bindings_look(has_started);
    const struct settings *settings = has_started ? probe_settings() : NULL;
    has_bound |= settings && copies_look();
    if (settings && settings->stacks != STACKS_OFF)
        modules_update();
    errno = saved_errno;
    return has_bound;
}

/* The start-up code of every library calls this for gprof, once all is relocated and before its
 * constructors. Wrapping dlopen would come too late for those, and would change whose search path
 * it uses. */
EXPORT void __gmon_start__(void)
{
    look();
}

/* A program that is built for gprof has its own. */
__attribute__((constructor)) static void look_at_start(void)
{
    bindings_look(false);
    has_started = true;
    bindings_say_wrapped();
    look();
}

void loads_state_gaps(void)
{
    if (look())
        probe_state_gap(LIBRARIES "was loaded unnoticed, as happens in programs built with -pg, so "
                                  "its calls are missing");
    if (bindings_have_failed())
        probe_state_gap(LIBRARIES "was loaded twice or could not be changed in memory, so some of "
                                  "its calls may be missing");
}
