#include "probe/core.h"

#include "base/clock.h"
#include "base/rawio.h"
#include "store/hash.h"
#include "store/notes.h"
#include "store/sweep.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

enum {
    REMEMBERED_GAPS = 256,
    FINISH_PATIENCE_SECONDS = 1,
};

enum phase {
    PHASE_NEW = 0,
    PHASE_RECORDING,
    PHASE_STOPPED,
};

/* All zeros is a process that has recorded nothing, which is what a forked child finds here. */
struct process {
    pthread_mutex_t lock;
    _Atomic enum phase phase;
    pid_t pid;
    int saved_errno, saved_cancel_state; /* of the thread that is inside */
    struct spool spool;
    uint64_t gaps[REMEMBERED_GAPS];
    size_t gap_count;
};

static struct settings settings;
static struct process *process;
static char **command;
static __thread bool is_inside;

static void warn(const char *cause)
{
    char line[sizeof(struct error) + 128];
    int length =
        snprintf(line, sizeof line, "weft: %s; process %d goes on, but is no longer recorded\n",
                 cause, getpid());
    raw_write_unsignalled(STDERR_FILENO, line, (size_t)length);
}

static void forget_parent(void)
{
    memset(process, 0, sizeof *process);
}

static void initialise(void)
{
    int saved_errno = errno;
    struct error error;
    void *memory =
        mmap(NULL, sizeof *process, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        warn("out of memory");
    } else if (!settings_read(&settings, &error)) {
        warn(error.text);
    } else {
        process = memory;
        /* The kernel's wiping also covers _Fork and a raw clone, which run no handlers. */
        if (madvise(memory, sizeof *process, MADV_WIPEONFORK) != 0)
            pthread_atfork(NULL, NULL, forget_parent);
    }
    errno = saved_errno;
}

/* Other libraries' constructors may call a wrapper before ours has run. */
const struct settings *probe_settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialise);
    return process ? &settings : NULL;
}

bool probe_is_listening(void)
{
    return !is_inside && probe_settings() && process->phase != PHASE_STOPPED;
}

bool probe_has_stopped(void)
{
    return process->phase == PHASE_STOPPED;
}

void probe_stop(const struct error *cause)
{
    if (probe_has_stopped())
        return;
    process->phase = PHASE_STOPPED;
    struct spool_header *header = process->spool.header;
    if (header)
        snprintf(header->ending.failure, sizeof header->ending.failure, "%.*s",
                 (int)sizeof header->ending.failure - 1, cause->text);
    warn(cause->text);
}

static bool introduce_process(struct error *error)
{
    return note_origin(&process->spool, ROLE_PROCESS,
                       command ? command : (char *[]){program_invocation_name, NULL}, error);
}

/* With no spool nothing would survive a kill, so all that is recorded is that fact. */
static void record_failure_to_begin(const struct error *cause)
{
    struct spool *spool = &process->spool;
    struct error ignored;
    bool can_record = spool_create(spool, NULL, &settings.destination, random_id(), &ignored) &&
                      notes_begin(spool, &ignored) && introduce_process(&ignored);
    probe_stop(cause);
    if (can_record)
        spool_finish(spool, &ignored);
    spool_release(spool);
}

static void begin_stream(void)
{
    struct error error;
    process->pid = getpid();
    if (!spool_begin(&process->spool, &settings.destination, random_id(), &error))
        record_failure_to_begin(&error);
    else if (!introduce_process(&error))
        probe_stop(&error);
    else
        process->phase = PHASE_RECORDING;
}

static void shield_program(void)
{
    process->saved_errno = errno;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &process->saved_cancel_state);
}

struct spool *probe_enter(void)
{
    if (!probe_is_listening())
        return NULL;
    is_inside = true;
    pthread_mutex_lock(&process->lock);
    shield_program();
    if (process->phase == PHASE_NEW)
        begin_stream();
    if (process->phase == PHASE_RECORDING)
        return &process->spool;
    probe_leave();
    return NULL;
}

void probe_leave(void)
{
    int saved_errno = process->saved_errno, cancel_state = process->saved_cancel_state;
    pthread_mutex_unlock(&process->lock);
    is_inside = false;
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

void probe_gap(const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    uint64_t checksum = checksum_of(text, strlen(text));
    for (size_t i = 0; i < process->gap_count; i++)
        if (process->gaps[i] == checksum)
            return;
    if (process->gap_count == REMEMBERED_GAPS || probe_has_stopped())
        return;
    process->gaps[process->gap_count++] = checksum;
    bool is_last = process->gap_count == REMEMBERED_GAPS;
    struct error error;
    if (!note_text(&process->spool, NOTE_GAP, is_last ? "more gaps than can be listed" : text,
                   &error))
        probe_stop(&error);
}

bool probe_has_begun(void)
{
    return process && process->pid == getpid() && process->spool.header;
}

void probe_note_ending(enum ending_kind kind, int status)
{
    if (!probe_has_begun())
        return;
    struct ending *ending = &process->spool.header->ending;
    ending->status = (uint32_t)status & 0xff;
    ending->time = kind == ENDING_UNSEEN ? 0 : clock_now();
    ending->kind = kind;
}

/* Where this gives up, the spool stays, and whoever sweeps it finishes the stream. */
void probe_finish(void)
{
    if (is_inside || !probe_has_begun())
        return;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += FINISH_PATIENCE_SECONDS;
    is_inside = true;
    if (pthread_mutex_timedlock(&process->lock, &deadline) != 0) {
        is_inside = false;
        return;
    }
    shield_program();
    struct error error;
    /* `weft record` tries again, and reports for the whole job. */
    if (!spool_finish(&process->spool, &error) && !probe_has_stopped() &&
        !settings.destination.owner)
        warn(error.text);
    process->phase = PHASE_STOPPED;
    process->pid = 0;
    probe_leave();
}

__attribute__((constructor)) static void start_probe(int argc, char **argv)
{
    command = argc > 0 ? argv : NULL;
    if (probe_enter())
        probe_leave();
}
