/* How a process's stream ends: see probe/core/core.h. */
#include "launch/process/naming.h"
#include "probe/core/core.h"
#include "probe/core/leave_log.h"
#include "probe/core/private_stack.h"
#include "probe/core/process.h"
#include "storage/record/journal.h"
#include "store/write/append.h"
#include "store/write/notes.h"
#include "store/write/spool_copy.h"

enum {
    FINISH_PATIENCE_SECONDS = 1,
};

bool probe_is_own_process(void)
{
    return process && process->pid == getpid() && process->spool.header;
}

bool probe_has_begun(void)
{
    return probe_is_own_process() && !process->is_finished;
}

/* The lock's holder may be a thread that a signal has stopped for good. */
static bool enter_to_end(void)
{
    if (is_inside || !probe_has_begun())
        return false;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME_COARSE, &deadline);
    deadline.tv_sec += FINISH_PATIENCE_SECONDS;
    is_inside = true;
    if (pthread_mutex_timedlock(&process->lock, &deadline) != 0) {
        is_inside = false;
        return false;
    }
    save_program_state();
    return true;
}

/* Its own chunks would show as missing, but of a child's nothing is left to tell. */
static void state_loss_of_file(void)
{
    struct rusage children;
    if (process->first_writer && getrusage(RUSAGE_CHILDREN, &children) == 0 && children.ru_minflt &&
        destination_first_stream(&probe_settings()->destination) != process->first_writer)
        probe_gap(
            "the recording was removed while the program ran; the processes that had ended by "
            "then are missing");
}

static void note_own_usage(void *unused)
{
    (void)unused;
    struct error ignored; /* readers then say that the usage is unknown */
    if (!enter_to_end())
        return;
    note_usage(&process->spool, RUSAGE_SELF, &ignored);
    state_loss_of_file();
    probe_leave();
}

void probe_note_ending(enum ending_kind kind, int status)
{
    if (!probe_has_begun())
        return;
    if (kind != ENDING_UNSEEN)
        run_on_private_stack(note_own_usage, NULL);
    struct ending *ending = &process->spool.header->ending;
    ending->status = (uint32_t)status & 0xff;
    ending->time = kind == ENDING_UNSEEN ? 0 : clock_now();
    ending->kind = kind;
}

/* Where this gives up, the spool stays, and whoever sweeps it finishes the stream. */
void probe_finish(void)
{
    if (!enter_to_end())
        return;
    struct error error;
    if (process->spool.header->is_leader)
        spool_copy_followers(&process->spool, journal_flush);
    /* `weft record` tries again, and reports for the whole job. */
    if (!spool_finish(&process->spool, journal_flush, &error) &&
        (!probe_settings()->destination.owner || probe_settings()->leader == process->pid))
        probe_warn(error.text, "recorded");
    process->phase = PHASE_STOPPED;
    process->is_finished = true;
    if (probe_settings()->leader == process->pid &&
        placement_has_moved(&probe_settings()->destination, &error))
        probe_say("%s", error.text);
    leave_log();
    probe_leave();
}
