/* From MPI_Init to MPI_Finalize. The calls that MPI makes to start and stop are not the program's,
 * and are left out.
 *
 * A program that uses MPI's sessions has no such collective start. Its first communicator of all
 * the ranks stands for that, and the end of that one's session for MPI_Finalize. */
#include "base/os/say.h"
#include "launch/process/origin.h"
#include "launch/process/partial_log.h"
#include "probe/books/closing.h"
#include "probe/core/core.h"
#include "probe/core/private_stack.h"
#include "probe/daos/calls.h"
#include "probe/mpi/agreement.h"
#include "probe/mpi/clocks.h"
#include "probe/mpi/gather.h"
#include "probe/mpi/requests.h"
#include "probe/posix/async.h"
#include "probe/posix/mappings.h"
#include "probe/storage/writer.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

/* Profilers and serial stubs define only MPI's other names. */
LIBRARY_MARKER(PMPI_Init);

static struct {
    bool has_begun, has_ended, is_watched, gathers;
    word handle; /* of the MPI session with which it ends, if it has begun in one */
    struct tree tree;
    struct alignment alignment;
} session;

PRINTF_LIKE(2) static void note(const char *key, const char *format, ...)
{
    char text[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    probe_note(key, text);
}

static void align_clocks(void)
{
    const struct alignment *alignment = &session.alignment;
    clocks_align(&session.tree, probe_to_dates(), &session.alignment);
    note(NOTE_MPI_CLOCK, "%" PRIu64 " %" PRId64 " %" PRIu64, alignment->world, alignment->offset,
         alignment->error);
}

static void renew_stream(void *old)
{
    *(uint64_t *)old = io_renew_stream();
}

static void gather(void)
{
    uint64_t stream = 0, to_dates = probe_to_dates() + (uint64_t)session.alignment.offset;
    if (session.alignment.has_other_nodes)
        align_clocks(); /* only to tell how far they have drifted */
    run_on_private_stack(renew_stream, &stream);
    gather_stages(&session.tree, stream, to_dates);
    (void)MPI(Comm_free, (word)&session.tree.communicator);
}

/* MPI_Finalize first deletes the attributes of MPI_COMM_SELF, the oldest last, and MPI works until
 * then. The program's callbacks may close files, as HDF5's does, or send what another rank is
 * waiting for. So the session ends only with this, the last of them. */
static int end_session(void)
{
    int saved_errno = errno;
    session.has_ended = true;
    requests_log_unfinished();
    note(NOTE_MPI_FINALIZED, "1");
    if (session.gathers) {
        async_log_unfinished();
        daos_log_unfinished();
        mappings_settle();
        books_close();
    }
    io_set_muted(true);
    if (session.gathers)
        gather();
    /* As with Darshan, a log ends here. It is written before other nodes could add to it. */
    if (session.gathers && is_partial_log(probe_settings()->destination.path))
        probe_end_now(ENDING_EXIT, 0);
    errno = saved_errno;
    return 0;
}

static bool watch_for_the_end(void)
{
    int key;
    return MPI(Comm_create_keyval, mpi.no_copy, (word)end_session, (word)&key, 0) &&
           MPI(Comm_set_attr, mpi.self, (word)key, 0);
}

/* Gives the world's size, or 0 if its ranks are not those of the launch. */
static int join_job(const struct launch *launch, word world, int *rank)
{
    int size;
    if (!MPI(Comm_rank, world, (word)rank) || !MPI(Comm_size, world, (word)&size))
        return 0;
    session.is_watched = world == mpi.world && watch_for_the_end();
    note(NOTE_MPI, "%s", mpi.name);
    if (!launch->key && size > 1)
        probe_state_gap("the launcher is unknown, so the ranks are numbered as they began; set "
                        "WEFT_RANK, WEFT_RANKS and WEFT_LAUNCH");
    /* Under torchrun, say, each rank may have an MPI of its own. */
    if (!launch->key || (launch->size ? launch->size != (uint32_t)size : size == 1))
        return 0;
    if (launch->rank != (uint32_t)*rank || !launch->size) {
        note(NOTE_RANK, "%d", *rank);
        note(NOTE_RANKS, "%d", size);
    }
    return size;
}

static long invoke_muted(const struct libc_call *call)
{
    is_within_mpi = true;
    io_set_muted(true);
    long result = invoke_int(call);
    io_set_muted(false);
    is_within_mpi = false;
    return result;
}

/* `made` is where the call leaves its communicator; or 0, for MPI_COMM_WORLD. */
static long initialise(const struct libc_call *call, word made)
{
    const struct settings *settings = probe_settings();
    if (!settings || session.has_begun)
        return invoke_muted(call);
    session.has_begun = true;
    int saved_errno = errno, rank = 0;
    struct agreement agreement = {0};
    probe_wake();
    is_within_mpi = true;
    io_set_muted(true);
    if (mpi_identify() && settings->leader && !settings->stays_apart)
        agreement_sign(&agreement, &settings->launch, &settings->destination);
    errno = saved_errno;
    long result = invoke_int(call);
    saved_errno = errno;
    if (result == 0 && !mpi.name)
        probe_state_gap("this MPI has neither the standard ABI nor that of MPICH or Open MPI, so "
                        "MPI-IO is seen only through the layers beneath it");
    word world = made && result == 0 ? mpi_handle_at(made, 0) : mpi.world;
    int size = result == 0 && mpi.name ? join_job(&settings->launch, world, &rank) : 0;
    if (agreement_decide(&agreement, rank, size) && tree_make(&session.tree, world, rank, size)) {
        session.gathers = true;
        align_clocks();
    }
    debug(DEBUG_MPI, "rank %d of %s %s", rank, mpi.name ?: "an unknown MPI",
          session.gathers         ? "will gather at MPI_Finalize"
          : settings->stays_apart ? "will not gather: " VARIABLE_NO_GATHER " is set"
          : !size
              ? "will not gather: the launcher's ranks are not those of MPI_COMM_WORLD"
              : "will not gather: not every rank is recorded, or can reach the output's folder");
    io_set_muted(false);
    is_within_mpi = false;
    errno = saved_errno;
    return result;
}

static long finalise(const struct libc_call *call)
{
    static bool is_finalising; /* one name of the function may call the other */
    if (is_finalising || !mpi.name)
        return invoke_int(call);
    if (session.handle || !session.has_begun)
        return invoke_muted(call);
    is_finalising = true;
    if (!session.is_watched)
        end_session();
    long result = invoke_int(call);
    io_set_muted(false);
    return result;
}

static __thread word latest_source; /* the session of this thread's latest group */

static long open_session(const struct libc_call *call)
{
    int saved_errno = errno;
    if (probe_settings()) {
        probe_wake();
        mpi_identify();
    }
    errno = saved_errno;
    return invoke_muted(call);
}

static long make_group(const struct libc_call *call, word handle)
{
    latest_source = mpi_handle(handle);
    return invoke_muted(call);
}

static long make_communicator(const struct libc_call *call, word group, word made)
{
    const struct settings *settings = probe_settings();
    int size = 0;
    if (session.has_begun || !settings || !mpi.name || !latest_source ||
        !MPI(Group_size, group, (word)&size) || (uint32_t)size != (settings->launch.size ?: 1))
        return invoke_muted(call);
    session.handle = latest_source;
    return initialise(call, made);
}

static long close_session(const struct libc_call *call, word address)
{
    if (session.handle && !session.has_ended && address &&
        mpi_handle_at(address, 0) == session.handle)
        end_session();
    return invoke_muted(call);
}

/* The launcher kills this rank too, and may leave nobody to sweep up. */
static long abort_job(const struct libc_call *call, word status)
{
    note(NOTE_MPI_ABORTED, "%d", (int)status);
    probe_end_now(ENDING_EXIT, (int)status);
    is_within_mpi = true;
    long result = invoke_int(call);
    is_within_mpi = false;
    return result;
}

// clang-format off
WRAP_MPI(Init,                    initialise(call, 0))
WRAP_MPI(Init_thread,             initialise(call, 0))
WRAP_MPI(Finalize,                finalise(call))
WRAP_MPI(Abort,                   abort_job(call, b))

WRAP_MPI(Session_init,            open_session(call))
WRAP_MPI(Group_from_session_pset, make_group(call, a))
WRAP_MPI(Comm_create_from_group,  make_communicator(call, a, e))
WRAP_MPI(Session_finalize,        close_session(call, a))
// clang-format on
