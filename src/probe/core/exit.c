/* Ends the stream when the process ends. */
#include "base/os/rawio.h"
#include "probe/books/closing.h"
#include "probe/core/core.h"
#include "probe/core/private_stack.h"
#include "probe/core/signals.h"
#include "probe/daos/calls.h"
#include "probe/loader/loads.h"
#include "probe/mpi/requests.h"
#include "probe/posix/async.h"
#include "probe/posix/mappings.h"
#include "probe/stdio/streams.h"
#include "probe/storage/offsets.h"
#include "probe/storage/writer.h"
#include "probe/xrt/deliver.h"
#include "probe/xrt/library.h"

#include <dlfcn.h>
#include <stdlib.h>

static void finish(void *unused)
{
    (void)unused;
    if (io_stop_writing())
        probe_finish();
}

static void finish_noted(void)
{
    books_close();
    if (!probe_has_begun())
        return;
    offsets_verify();
    async_log_unfinished();
    daos_log_unfinished();
    run_on_private_stack(finish, NULL);
}

static void finish_at_exit(int status, void *unused)
{
    (void)unused;
    signals_yield_to_death();
    streams_flush_at_exit();
    mappings_settle();
    if (!probe_has_begun())
        return;
    loads_state_gaps();
    xrt_state_unseen_use();
    requests_log_unfinished();
    probe_end_now(ENDING_EXIT, status);
    xrt_deliver_capture();
}

/* Registered this early, the handler runs after every destructor of the program and its libraries,
 * which may still have calls to record. */
__attribute__((constructor)) static void watch_exit(void)
{
    if (!probe_settings())
        return;
    on_exit(finish_at_exit, NULL);
    at_quick_exit(finish_noted);
}

/* Its handlers are not told the status. */
EXPORT void quick_exit(int status)
{
    probe_note_ending(ENDING_EXIT, status);
    ((void (*)(int))dlsym(RTLD_NEXT, "quick_exit"))(status);
    __builtin_unreachable();
}

void probe_end_now(enum ending_kind kind, int status)
{
    signals_yield_to_death();
    mappings_settle(); /* which may be all that a forked child has to record */
    probe_note_ending(kind, status);
    finish_noted();
    signals_yield_to_death();
}

EXPORT void _exit(int status)
{
    probe_end_now(ENDING_EXIT, status);
    for (;;)
        kernel_call(SYS_exit_group, (const uintptr_t[6]){(uintptr_t)status});
}

EXPORT void _Exit(int status)
{
    _exit(status);
}
