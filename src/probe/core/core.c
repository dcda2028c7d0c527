#include "probe/core/core.h"

#include "base/os/clock.h"
#include "base/os/process.h"
#include "base/os/rawio.h"
#include "base/os/say.h"
#include "launch/process/keeper_start.h"
#include "launch/process/naming.h"
#include "launch/process/origin.h"
#include "launch/process/partial_log.h"
#include "launch/process/spool_folder.h"
#include "probe/core/arena.h"
#include "probe/core/private_stack.h"
#include "probe/core/process.h"
#include "probe/core/signals.h"
#include "probe/core/srun.h"
#include "storage/record/journal.h"
#include "store/format/hash.h"
#include "store/write/append.h"
#include "store/write/notes.h"
#include "store/write/spool_copy.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

enum {
    PAUSE_NS = 20000,
};

static struct settings settings;
struct process *process;
static char **command;
static bool is_wiped_on_fork, is_dormant;
__thread bool is_inside;
static __thread struct moment birth; /* for the next stream, here or in a forked child */

static _Atomic uint32_t no_epoch;
_Atomic uint32_t *probe_epoch_cell = &no_epoch;
struct spool_header *_Atomic probe_latest_header;
void (*probe_on_silence)(void);

void probe_warn(const char *cause, const char *loss)
{
    if (process && atomic_exchange(&process->has_warned, true))
        return;
    probe_say("%s; process %d goes on, but is no longer %s", cause, getpid(), loss);
}

static void warn(const char *cause)
{
    probe_warn(cause, "recorded");
}

/* A child that goes straight on to an exec should touch as few pages as it can. */
static void prepare_to_fork(void)
{
    birth = moment_now();
}

static void go_on_after_fork(void)
{
    birth.clock = 0;
}

static void forget_parent(void)
{
    if (!is_wiped_on_fork)
        memset(process, 0, sizeof *process);
    raw_forget_other_threads();
}

static void initialise(void)
{
    int saved_errno = errno;
    struct error error;
    void *memory = raw_map(-1, 0, sizeof *process);
    if (!memory) {
        warn("out of memory");
    } else if (!settings_read(&settings, &error)) {
        if (*error.text)
            warn(error.text);
    } else {
        is_dormant = settings.is_skipped || settings.waits_for_mpi;
        process = memory;
        birth = moment_now();
        probe_epoch_cell = &process->epoch;
        /* The kernel's wiping also covers _Fork and a raw clone, which run no handlers. */
        is_wiped_on_fork =
            KERNEL(madvise, (uintptr_t)memory, sizeof *process, MADV_WIPEONFORK) == 0;
    }
    errno = saved_errno;
}

/* Other libraries' constructors may call a wrapper before ours has run, and a sanitizer's even
 * before libc has the environment. */
const struct settings *probe_settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!process && environ)
        pthread_once(&once, initialise);
    return process ? &settings : NULL;
}

bool probe_is_listening(void)
{
    return !is_inside && probe_settings() && !probe_has_stopped();
}

bool probe_has_stopped(void)
{
    return is_dormant || process->phase == PHASE_STOPPED;
}

void probe_wake(void)
{
    is_dormant = settings.is_skipped;
    probe_begin();
}

bool probe_is_optional(void)
{
    return probe_epoch() && process->spool.header->is_optional;
}

uint64_t probe_to_dates(void)
{
    struct moment moment = process && process->birth.clock ? process->birth : moment_now();
    return moment.date - moment.clock;
}

bool probe_has_first_parent(void)
{
    return process->parent != 1 && process->parent == getppid();
}

uint64_t probe_birth(void)
{
    return process->birth.clock;
}

uint64_t probe_job_start(void)
{
    struct moment start = process->birth;
    if (process->job_start)
        return process->job_start;
    return settings.job_date ? start.clock - (start.date - settings.job_date) : start.clock;
}

void probe_stop(const struct error *cause)
{
    if (probe_has_stopped())
        return;
    process->phase = PHASE_STOPPED;
    process->epoch = 0;
    struct spool_header *header = process->spool.header;
    if (header)
        snprintf(header->ending.failure, sizeof header->ending.failure, "%.*s",
                 (int)sizeof header->ending.failure - 1, cause->text);
    warn(cause->text);
}

/* Another library's constructor may make a call before ours has been given the arguments. */
static char **read_command(void)
{
    enum {
        LONGEST = 120 << 10
    };
    static char *name_alone[2];
    char *text = arena_take(LONGEST);
    size_t size = text ? process_read(getpid(), "cmdline", text, LONGEST) : 0, count = 0;
    for (size_t i = 0; i < size; i += strlen(text + i) + 1)
        count++;
    char **words = count ? arena_take((count + 1) * sizeof *words) : NULL;
    for (size_t i = 0; words && i < count; text += strlen(text) + 1)
        words[i++] = text;
    name_alone[0] = program_invocation_name;
    return words ?: name_alone;
}

/* With preloading alone nobody sweeps, and a killed process would be missing without a sign. weft's
 * own commands would find themselves so in the file that they read. */
static void leave_sign_of_life(const struct spool *spool)
{
    if (!settings.destination.owner && *spool->path &&
        strcmp(program_invocation_short_name, "weft") != 0)
        spool_copy(spool->path, &settings.destination, NULL, &(struct error){0});
    if (settings.begins_run)
        process->first_writer = destination_first_stream(&settings.destination);
    settings.begins_run = false; /* in a forked child */
}

static bool introduce_process(struct error *error)
{
    struct spool *spool = &process->spool;
    bool is_rank = settings.launch.key, is_leader = is_rank && settings.leader == getpid();
    spool->header->is_leader = is_leader;
    spool->header->minds_space = !settings.budget;
    /* One rank's mounts do for all, and of its processes the first program's. */
    bool has_mounts = is_rank
                          ? settings.launch.rank == 0 && (is_leader || settings.leader == getppid())
                          : !settings.destination.owner;
    uint64_t job = settings.destination.owner ?: settings.run;
    command = command ?: read_command();
    if (!note_origin(spool, ROLE_PROCESS, command, process->birth, error) ||
        !note_number(spool, NOTE_JOB, job, error) ||
        (settings.run && !note_number(spool, NOTE_ADDS, 1, error)))
        return false;
    leave_sign_of_life(spool);
    return (!*settings.include || note_text(spool, NOTE_INCLUDE, settings.include, error)) &&
           (!*settings.exclude || note_text(spool, NOTE_EXCLUDE, settings.exclude, error)) &&
           (!is_rank || note_rank(spool, &settings.launch, error)) &&
           (!has_mounts || note_mounts(spool, error));
}

/* With no spool nothing would survive a kill, so all that is recorded is that fact. */
static void record_failure_to_begin(const struct error *cause)
{
    struct spool *spool = &process->spool;
    struct error ignored;
    bool can_record = spool_create(spool, NULL, &settings.destination, random_id(), &ignored) &&
                      notes_begin(spool, &ignored) && introduce_process(&ignored);
    probe_stop(cause);
    if (!(can_record && spool_finish(spool, NULL, &ignored)) && probe_on_silence)
        probe_on_silence();
    spool_release(spool);
}

struct file_name probe_neighbour(const char *name)
{
    struct file_name file;
    snprintf(file.path, sizeof file.path, "%s%s", settings.folder, name);
    return file;
}

static bool begin_as_leader(struct error *error)
{
    static char leader_text[LEADER_TEXT_SIZE];
    struct destination *destination = &settings.destination;
    if (destination->claim != CLAIMS_NO_NAME &&
        placement_avoid(destination, NULL, true, &settings.notice) && settings.launch.rank > 0)
        settings.notice.text[0] = 0;
    rank_leader_become(destination, &settings.launch);
    bool has_begun = spool_begin(&process->spool, destination, random_id(), journal_flush, error);
    if (has_begun)
        process->spool.header->is_leader = true;
    else
        process->spool.path[0] = 0;
    rank_leader_open_stage(destination, &process->spool, leader_text);
    settings_pass_on_leader(&settings, leader_text);
    settings.leader = getpid();
    keeper_start(destination, probe_neighbour(KEEPER_PROGRAM).path, true);
    return has_begun;
}

static bool begin_spool(struct error *error)
{
    bool has_begun = settings.launch.key && !settings.leader
                         ? begin_as_leader(error)
                         : spool_begin(&process->spool, &settings.destination, random_id(),
                                       journal_flush, error);
    if (*settings.notice.text)
        probe_say("%s", settings.notice.text);
    settings.notice.text[0] = 0;
    /* A forked child has its parent's handlers. */
    static bool has_chosen;
    if (has_begun && !has_chosen &&
        (!settings.destination.owner || (settings.launch.key && !probe_has_sweeper())))
        signals_catch_fatal(
            (struct stream_ender){probe_is_own_process, probe_has_begun, probe_end_now});
    has_chosen = true;
    return has_begun;
}

static void begin_stream(void)
{
    static uint32_t latest_epoch; /* a forked child counts on from its parent's */
    struct error error;
    process->pid = getpid();
    process->parent = getppid();
    process->birth = birth.clock ? birth : moment_now();
    birth.clock = 0;
    if (!begin_spool(&error)) {
        record_failure_to_begin(&error);
    } else if (!introduce_process(&error)) {
        probe_stop(&error);
    } else {
        probe_latest_header = process->spool.header;
        process->epoch = ++latest_epoch;
        process->phase = PHASE_RECORDING;
        debug(DEBUG_PROBE, "%s begins a stream for %s, in %s", program_invocation_name,
              settings.destination.path, process->spool.path);
    }
}

/* The old lanes stay mapped, since another thread may be about to write to one. */
void probe_renew_stream(void)
{
    struct error error;
    struct spool_header *old = process->spool.header;
    note_usage(&process->spool, RUSAGE_SELF, &error);
    old->ending.time = clock_now();
    old->ending.kind = ENDING_GATHERED;
    old->is_leader = false;
    if (!spool_finish(&process->spool, journal_flush, &error)) {
        old->is_leader = settings.leader == getpid();
        probe_stop(&error);
        return;
    }
    process->job_start = probe_job_start();
    process->gap_count = 0;
    begin_stream();
    if (process->phase == PHASE_RECORDING)
        process->spool.header->is_optional = true;
}

void save_program_state(void)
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
    save_program_state();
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

bool probe_pause(void)
{
    int saved_errno = process->saved_errno, cancel_state = process->saved_cancel_state;
    uint32_t epoch = process->epoch;
    pthread_mutex_unlock(&process->lock);
    KERNEL(nanosleep, (uintptr_t) & (struct timespec){.tv_nsec = PAUSE_NS});
    pthread_mutex_lock(&process->lock);
    process->saved_errno = saved_errno;
    process->saved_cancel_state = cancel_state;
    return epoch && epoch == process->epoch;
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
    debug(DEBUG_PROBE, "gap: %s", text);
    bool is_last = process->gap_count == REMEMBERED_GAPS;
    struct error error;
    process->spool.header->is_optional = false;
    if (!note_text(&process->spool, NOTE_GAP, is_last ? "more gaps than can be listed" : text,
                   &error))
        probe_stop(&error);
}

/* A keeper could finish the stream, but not the log. */
bool probe_has_sweeper(void)
{
    return spool_has_sweeper(&process->spool) &&
           (settings.is_under_weft || !is_partial_log(settings.destination.path));
}

bool probe_leaves_to_collector(void)
{
    return spool_leave_to_collector(&process->spool);
}

struct collector *probe_collector(void)
{
    return probe_epoch() ? process->spool.collector : NULL;
}

void probe_miss_call(const char *cause)
{
    struct missed_calls *missed = probe_begin() ? &process->spool.header->missed : NULL;
    if (missed && missed->count++ == 0)
        memcpy(missed->cause, cause, strnlen(cause, sizeof missed->cause - 1));
}

static void enter_and_leave(void *unused)
{
    (void)unused;
    if (probe_enter())
        probe_leave();
}

uint32_t probe_begin(void)
{
    if (!probe_epoch() && probe_is_listening())
        run_on_private_stack(enter_and_leave, NULL);
    return probe_epoch();
}

__attribute__((constructor)) static void start_probe(int argc, char **argv)
{
    command = argc > 0 ? argv : NULL;
    if (!probe_settings())
        return;
    pthread_atfork(prepare_to_fork, go_on_after_fork, forget_parent);
    if (command && strcmp(program_invocation_short_name, "srun") == 0)
        srun_export_probe(argv, settings.inherited);
    enter_and_leave(NULL);
}
