#include "launch/supervise/job.h"

#include "base/app/alloc.h"
#include "base/app/files/install.h"
#include "base/os/clock.h"
#include "base/os/process.h"
#include "base/os/rawio.h"
#include "base/range.h"
#include "base/text/text.h"
#include "launch/process/keeper_start.h"
#include "launch/process/naming.h"
#include "launch/process/origin.h"
#include "launch/process/output_name.h"
#include "launch/process/rank_leader.h"
#include "launch/process/site.h"
#include "launch/process/spool_folder.h"
#include "launch/process/variables.h"
#include "launch/supervise/sweep.h"
#include "store/format/hash.h"
#include "store/write/append.h"
#include "store/write/notes.h"
#include "store/write/side_folder.h"
#include "store/write/spool_copy.h"
#include "store/write/stage.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* The processes of a killed group take a moment to go, and to give up their spools. */
    LAST_SWEEPS = 10,
    SWEEP_PAUSE_US = 10000,
    /* One that has left its stream to us is waited for, though it may have much memory to free. */
    LEFT_PATIENCE_SECONDS = 10,
    LEFT_PAUSE_US = 500,
    POLL_NS = 2 * NS_PER_MS,
    BATCH_NS = 10 * NS_PER_MS,
};

#define PROBE "libweft-probe.so"

struct leftovers {
    const struct job *job;
    uint64_t *running;
    size_t running_count, failed_count, ending_count;
    struct error failure;
};

static void set_variable(const char *name, const char *value)
{
    require_memory(setenv(name, value, 1) == 0);
}

static void set_numbers(const char *name, const uint64_t numbers[], size_t count)
{
    char text[JOB_FIELDS * VARIABLE_NUMBER_SIZE + 1];
    variable_write(text, numbers, count);
    set_variable(name, text);
}

static void direct_probe(const struct job *job, struct moment origin)
{
    const struct destination *destination = &job->destination;
    char text[2 * PATH_MAX];
    output_name_escape(destination->path, text, sizeof text);
    set_variable(VARIABLE_OUTPUT, text);
    uint64_t fields[JOB_FIELDS] = {
        [JOB_OWNER] = destination->owner,
        [JOB_DATE] = origin.date,
        [JOB_CLAIM] = destination->owner ? CLAIMS_NO_NAME : destination->claim,
        [JOB_NODE] = node_key(),
        [JOB_STEP] = launch_step_key(),
        [JOB_HOLDER_PID] = (uint32_t)destination->holder.pid,
        [JOB_HOLDER_FD] = (uint32_t)destination->holder.fd,
    };
    set_numbers(VARIABLE_JOB, fields, JOB_FIELDS);
    stderr_identify(fields);
    set_numbers(VARIABLE_STDERR, fields, STDERR_FIELDS);
    if (*site_value(VARIABLE_SPOOL) && realpath(site_value(VARIABLE_SPOOL), text))
        set_variable(VARIABLE_SPOOL, text);
}

static void release_file(struct job *job)
{
    if (job->destination.holder.fd >= 0)
        close(job->destination.holder.fd);
    job->destination.holder.fd = -1;
}

static bool begin_alone(struct job *job, char *const command[], struct moment origin,
                        struct error *error)
{
    placement_look(&job->destination);
    if (!destination_create(&job->destination, error))
        return false;
    /* The file's first chunk is the owner's, which is how late writers know the file. */
    if (spool_begin(&job->spool, &job->destination, job->destination.owner, job->flush, error) &&
        note_origin(&job->spool, ROLE_JOB, command, origin, error) &&
        note_mounts(&job->spool, error) && spool_drain(&job->spool, job->spool.lanes[0], error) &&
        install_preload(PROBE, error)) {
        job->collector = (struct collector *)((char *)job->spool.header + outbox_offset());
        collector_open(job->collector);
        return true;
    }
    job_cancel(job);
    return false;
}

/* Its own stream is left out unless it has a gap to state, so that a rank costs only one. */
static bool begin_as_rank(struct job *job, const struct launch *launch, char *const command[],
                          struct moment origin, struct error *error)
{
    char leader_text[LEADER_TEXT_SIZE];
    rank_leader_become(&job->destination, launch);
    if (!install_preload(PROBE, error))
        return false;
    if (!spool_begin(&job->spool, &job->destination, job->destination.owner, job->flush, error)) {
        job->destination.owner = 0;
        direct_probe(job, origin);
        error->text[0] = 0; /* the probe will try too, and say what is wrong */
        return false;
    }
    job->spool.header->is_optional = true;
    rank_leader_open_stage(&job->destination, &job->spool, leader_text);
    set_variable(VARIABLE_LEADER, leader_text);
    struct error ignored; /* these notes matter only beside a gap */
    if (note_origin(&job->spool, ROLE_JOB, command, origin, &ignored))
        note_rank(&job->spool, launch, &ignored);
    return true;
}

/* The ranks would replace the file, so its name must do for them. */
static bool begin_for_launcher(struct job *job, struct error *error)
{
    bool is_writable = destination_create(&job->destination, error);
    struct stat status;
    if (fstat(job->destination.holder.fd, &status) == 0)
        job->start = status.st_mtim;
    release_file(job);
    destination_discard(&job->destination);
    job->destination.owner = 0;
    return is_writable && install_preload(PROBE, error);
}

bool job_begin(struct job *job, const char *pattern, char *const command[], spool_flusher *flush,
               struct error *error)
{
    *job = (struct job){.flush = flush};
    char target[PATH_MAX];
    struct launch launch;
    struct moment origin = moment_now();
    launch_read(&launch);
    if (!destination_init(&job->destination, pattern, command[0], random_id(), error))
        return false;
    if (realpath(job->destination.path, target) && strlen(target) < sizeof job->destination.path)
        memcpy(job->destination.path, target, strlen(target) + 1);
    bool is_launching = is_launcher(command[0]), is_rank = launch.key && !is_launching;
    job->destination.claim = CLAIMS_OLD_NAME;
    if (placement_avoid(&job->destination, command, is_rank, &job->notice) && is_rank &&
        launch.rank > 0)
        job->notice.text[0] = 0;
    if (!(is_launching ? begin_for_launcher(job, error)
          : is_rank    ? begin_as_rank(job, &launch, command, origin, error)
                       : begin_alone(job, command, origin, error)))
        return false;
    direct_probe(job, origin);
    return true;
}

void job_state_gap(struct job *job, const char *text)
{
    struct error ignored;
    if (job->spool.header && note_text(&job->spool, NOTE_GAP, text, &ignored))
        job->spool.header->is_optional = false;
}

static _Atomic uint64_t own_bytes[2];

static void count_own_bytes(bool is_write, uint64_t bytes)
{
    own_bytes[is_write] += bytes;
}

/* A child's counts are added to ours as we wait for it, even if it was killed. */
void job_count_bytes(struct job *job)
{
    job->counts_bytes = job->spool.header && process_count_bytes(job->bytes_before);
    raw_meter = count_own_bytes;
}

static void note_commands_bytes(struct job *job)
{
    uint64_t counts[2];
    if (!job->counts_bytes || !process_count_bytes(counts))
        return;
    for (size_t i = 0; i < 2; i++)
        counts[i] = range_size((struct range){job->bytes_before[i] + own_bytes[i], counts[i]});
    note_numbers(&job->spool, NOTE_KERNEL, counts, 2, &(struct error){0});
}

/* A scheduler kills all that descends from a job's processes, so there the keeper detaches itself.
 * Elsewhere it stays a child, and leaves nothing behind. */
void job_start_keeper(struct job *job)
{
    char program[PATH_MAX];
    if (job->spool.header && install_find("lib/weft/" KEEPER_PROGRAM, program, &(struct error){0}))
        job->keeper = keeper_start(&job->destination, program,
                                   job->destination.place.launch || *launch_job_family().text);
}

static void dismiss_keeper(struct job *job)
{
    if (job->keeper > 0 && kill(job->keeper, SIGKILL) == 0)
        waitpid(job->keeper, NULL, 0);
    job->keeper = 0;
}

static void stop_collecting(struct job *job)
{
    collector_close(job->collector);
    if (job->is_collecting) {
        collector_ring(job->collector);
        pthread_join(job->collecting, NULL);
    }
    job->is_collecting = false;
}

void job_cancel(struct job *job)
{
    stop_collecting(job);
    dismiss_keeper(job);
    if (job->spool.header)
        unlink(job->spool.path);
    spool_release(&job->spool);
    release_file(job);
    destination_discard(&job->destination);
}

static void count_leftover(const struct sweep_result *result, void *context)
{
    struct leftovers *leftovers = context;
    if (result->outcome == SWEEP_FAILED && leftovers->failed_count++ == 0)
        leftovers->failure = result->error;
    leftovers->ending_count += result->outcome == SWEEP_RUNNING && result->header.is_left;
    if (result->outcome == SWEEP_RUNNING &&
        result->header.stream != leftovers->job->destination.owner)
        *APPEND(leftovers->running, leftovers->running_count) = result->header.stream;
}

static struct leftovers sweep_processes(const struct job *job)
{
    struct leftovers leftovers = {.job = job};
    struct sweeper sweeper = {
        job->destination.owner,
        job->flush,
        count_leftover,
        &leftovers,
        job->destination.owner ? NULL : job->destination.path,
        job->destination.place.launch && job->spool.header ? &job->spool.header->ending : NULL,
        job->command,
        job->collector};
    struct error no_such_folder;
    char folder[PATH_MAX];
    for (size_t choice = 0; spool_folder(choice, folder); choice++)
        sweep(folder, &sweeper, &no_such_folder);
    return leftovers;
}

void job_sweep(const struct job *job)
{
    if (job->spool.header)
        free(sweep_processes(job).running);
}

/* A process rings before it ends, so its spool is tried again, ever less often. */
static void *collect(void *context)
{
    const struct job *job = context;
    struct collector *collector = job->collector;
    for (uint64_t pause = NS_PER_SECOND, seen = 0;;) {
        collector_wait(collector, (uint32_t)seen, collector->must_poll ? POLL_NS : pause);
        bool has_rung = collector->bell != seen;
        seen = collector->bell;
        if (!collector_is_there(collector))
            return NULL;
        int left = collector->left;
        if (has_rung || collector->must_poll || left > 0)
            job_sweep(job);
        pause = has_rung || left > 1 ? BATCH_NS : min_u64(2 * pause, NS_PER_SECOND);
    }
}

void job_start_collecting(struct job *job)
{
    job->is_collecting =
        job->collector && pthread_create(&job->collecting, NULL, collect, job) == 0;
    if (!job->is_collecting)
        stop_collecting(job);
}

static struct leftovers sweep_patiently(const struct job *job)
{
    uint64_t deadline = clock_now() + (uint64_t)LEFT_PATIENCE_SECONDS * NS_PER_SECOND;
    struct leftovers leftovers = sweep_processes(job);
    for (int i = 1; i < LAST_SWEEPS && leftovers.running_count > 0;) {
        bool is_ending = leftovers.ending_count > 0 && clock_now() < deadline;
        free(leftovers.running);
        usleep(is_ending ? LEFT_PAUSE_US : SWEEP_PAUSE_US);
        i += !is_ending;
        leftovers = sweep_processes(job);
    }
    return leftovers;
}

static void state_removed_spools(struct job *job, const struct leftovers *leftovers)
{
    int missing = job->collector ? job->collector->left - (int)leftovers->ending_count : 0;
    if (missing <= 0 || leftovers->failed_count > 0)
        return;
    char *text = xformat("the program removed the spools of %s that had just ended, so all that "
                         "was in them is missing",
                         count_text((uint64_t)missing, "process").text);
    job_state_gap(job, text);
    free(text);
}

/* It is opened so that a network file system does not answer from its cache. */
static bool has_changed_since(const char *path, struct timespec time)
{
    struct stat status;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool has_changed =
        fd >= 0 && fstat(fd, &status) == 0 &&
        (status.st_mtim.tv_sec != time.tv_sec ? status.st_mtim.tv_sec > time.tv_sec
                                              : status.st_mtim.tv_nsec >= time.tv_nsec);
    if (fd >= 0)
        close(fd);
    return has_changed;
}

static bool has_ranks_written(const struct job *job)
{
    /* A change to the folder has a network file system forget which names it lacked. */
    struct destination test_file = job->destination;
    test_file.owner = random_id();
    if (destination_create(&test_file, &(struct error){0}))
        close(test_file.holder.fd);
    destination_discard(&test_file);
    return has_changed_since(test_file.path, job->start) ||
           has_changed_since(folder_of(side_folder_name(&test_file, 0).path).path, job->start);
}

static void end_for_launcher(const struct job *job, struct messages *warnings)
{
    struct leftovers leftovers = sweep_patiently(job);
    if (leftovers.failed_count > 0)
        messages_add(warnings,
                     "%s; the rest of the recording waits in the spool for `weft recover`",
                     leftovers.failure.text);
    else if (leftovers.running_count == 0 && !has_ranks_written(job))
        messages_add(
            warnings,
            "no rank has written %s: none was started, they were killed and wait for `weft "
            "recover` on their nodes, or the launcher did not pass on LD_PRELOAD and the "
            "WEFT_ variables",
            job->destination.path);
    else if (job->add_symbols)
        job->add_symbols(job->destination.path);
    free(leftovers.running);
}

void job_end(struct job *job, int status, struct messages *warnings)
{
    if (!job->spool.header) {
        end_for_launcher(job, warnings);
        return;
    }
    job->spool.header->ending = (struct ending){
        .kind = WIFSIGNALED(status) ? ENDING_SIGNAL : ENDING_EXIT,
        .status = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status),
        .time = clock_now(),
    };
    stop_collecting(job);
    note_commands_bytes(job);
    struct error error = {""};
    bool is_rank = job->destination.place.launch,
         is_whole =
             is_rank || destination_restore(&job->destination, job->destination.holder.fd, &error);
    struct leftovers leftovers = sweep_patiently(job);
    state_removed_spools(job, &leftovers);
    error = leftovers.failed_count > 0 ? leftovers.failure : error;
    is_whole &= leftovers.failed_count == 0;
    /* A rank that recorded nothing would seem never to have run. */
    if (is_rank && leftovers.running_count == 0 && stage_is_empty(&job->destination))
        job->spool.header->is_optional = false;
    for (size_t i = 0; is_whole && i < leftovers.running_count; i++)
        is_whole = note_number(&job->spool, NOTE_OUTLIVED_BY, leftovers.running[i], &error);
    if (leftovers.running_count > 0)
        messages_add(warnings, "%s outlived the command, and will add to %s until ending",
                     count_text(leftovers.running_count, "process").text, job->destination.path);
    if (leftovers.running_count > 0 && (is_rank || *launch_job_family().text))
        spool_copy_followers(&job->spool, job->flush);
    free(leftovers.running);

    /* A job with a stream still to come stays without an end, so that readers notice. */
    struct error ignored;
    is_whole = is_whole && note_usage(&job->spool, RUSAGE_CHILDREN, &error);
    if (is_whole && !is_rank && job->add_symbols && (!job->collector || job->collector->has_stacks))
        job->add_symbols(destination_working_name(&job->destination).path);
    dismiss_keeper(job);
    if (is_whole)
        is_whole = spool_finish(&job->spool, NULL, &error);
    else
        destination_publish(&job->destination, &ignored);
    if (!is_whole)
        messages_add(warnings,
                     "%s; the rest of the recording waits in the spool for `weft recover`",
                     error.text);
    if (is_whole && is_rank && job->add_symbols && job->destination.place.rank == 0)
        job->add_symbols(job->destination.path);
    if (placement_has_moved(&job->destination, &error))
        messages_add(warnings, "%s", error.text);
    spool_release(&job->spool);
    release_file(job);
}
