#include "store/job.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/install.h"
#include "base/text.h"
#include "store/hash.h"
#include "store/lead.h"
#include "store/notes.h"
#include "store/output_name.h"
#include "store/site.h"
#include "store/sweep.h"
#include "store/variables.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* The processes of a killed group take a moment to go, and to give up their spools. */
    LAST_SWEEPS = 10,
    SWEEP_PAUSE_US = 10000,
};

#define PROBE "libweft-probe.so"

struct leftovers {
    const struct job *job;
    uint64_t *running;
    size_t running_count, failed_count;
    struct error failure;
};

static void set_variable(const char *name, const char *value)
{
    require_memory(setenv(name, value, 1) == 0);
}

static void direct_probe(const struct job *job, struct moment origin)
{
    char text[2 * PATH_MAX];
    output_name_escape(job->destination.path, text, sizeof text);
    set_variable(VARIABLE_OUTPUT, text);
    snprintf(text, sizeof text, "%" PRIx64 ":%" PRIu64, job->destination.owner, origin.date);
    set_variable(VARIABLE_JOB, text);
    if (*site_value(VARIABLE_SPOOL) && realpath(site_value(VARIABLE_SPOOL), text))
        set_variable(VARIABLE_SPOOL, text);
}

static bool begin_alone(struct job *job, char *const command[], struct moment origin,
                        struct error *error)
{
    if (!destination_create(&job->destination, error))
        return false;
    /* The file's first chunk is the owner's, which is how late writers know the file. */
    if (spool_begin(&job->spool, &job->destination, job->destination.owner, job->settle, error) &&
        note_origin(&job->spool, ROLE_JOB, command, origin, error) &&
        note_mounts(&job->spool, error) && spool_drain(&job->spool, job->spool.lanes[0], error) &&
        install_preload(PROBE, error))
        return true;
    job_cancel(job);
    return false;
}

/* Its own stream is left out unless it has a gap to state, so that a rank costs only one. */
static bool begin_as_rank(struct job *job, const struct launch *launch, char *const command[],
                          struct moment origin, struct error *error)
{
    char lead[LEAD_TEXT_SIZE];
    lead_take(&job->destination, launch, CLAIMS_OLD_NAME);
    if (!install_preload(PROBE, error))
        return false;
    if (!spool_begin(&job->spool, &job->destination, job->destination.owner, job->settle, error)) {
        job->destination.owner = 0;
        direct_probe(job, origin);
        error->text[0] = 0; /* the probe will try too, and say what is wrong */
        return false;
    }
    job->spool.header->is_optional = true;
    lead_open_stage(&job->destination, &job->spool, lead);
    set_variable(VARIABLE_LEAD, lead);
    struct error ignored; /* these notes matter only beside a gap */
    if (note_origin(&job->spool, ROLE_JOB, command, origin, &ignored))
        lead_note_rank(&job->spool, launch, &ignored);
    return true;
}

/* The ranks would replace the file, so its name must do for them. */
static bool begin_for_launcher(struct job *job, struct error *error)
{
    bool is_writable = destination_create(&job->destination, error);
    destination_discard(&job->destination);
    job->destination.owner = 0;
    return is_writable && install_preload(PROBE, error);
}

bool job_begin(struct job *job, const char *pattern, char *const command[], spool_settler *settle,
               struct error *error)
{
    *job = (struct job){.settle = settle};
    char target[PATH_MAX];
    struct launch launch;
    struct moment origin = moment_now();
    launch_read(&launch);
    if (!destination_init(&job->destination, pattern, command[0], random_id(), error)) {
        if (launch.key && install_preload(PROBE, &(struct error){0}))
            set_variable(VARIABLE_SKIP, "*");
        return false;
    }
    if (realpath(job->destination.path, target) && strlen(target) < sizeof job->destination.path)
        memcpy(job->destination.path, target, strlen(target) + 1);
    if (!(is_launcher(command[0]) ? begin_for_launcher(job, error)
          : launch.key            ? begin_as_rank(job, &launch, command, origin, error)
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

static void dismiss_undertaker(const struct job *job)
{
    if (job->undertaker > 0 && kill(job->undertaker, SIGKILL) == 0)
        waitpid(job->undertaker, NULL, 0);
}

void job_cancel(struct job *job)
{
    if (job->spool.header)
        unlink(job->spool.path);
    spool_release(&job->spool);
    destination_discard(&job->destination);
    dismiss_undertaker(job);
}

static void count_leftover(const struct sweep_result *result, void *context)
{
    struct leftovers *leftovers = context;
    if (result->outcome == SWEEP_FAILED && leftovers->failed_count++ == 0)
        leftovers->failure = result->error;
    if (result->outcome == SWEEP_RUNNING &&
        result->header.stream != leftovers->job->destination.owner)
        *APPEND(leftovers->running, leftovers->running_count) = result->header.stream;
}

static struct leftovers sweep_processes(const struct job *job)
{
    struct leftovers leftovers = {.job = job};
    struct sweeper sweeper = {
        job->destination.owner,
        job->settle,
        count_leftover,
        &leftovers,
        job->destination.owner ? NULL : job->destination.path,
        job->destination.place.launch && job->spool.header ? &job->spool.header->ending : NULL,
        job->command};
    struct error no_such_folder;
    char folder[PATH_MAX];
    for (size_t choice = 0; spool_folder(choice, folder); choice++)
        sweep(folder, &sweeper, &no_such_folder);
    return leftovers;
}

void job_sweep(const struct job *job)
{
    free(sweep_processes(job).running);
}

static struct leftovers sweep_patiently(const struct job *job)
{
    struct leftovers leftovers = sweep_processes(job);
    for (int i = 1; i < LAST_SWEEPS && leftovers.running_count > 0; i++) {
        free(leftovers.running);
        usleep(SWEEP_PAUSE_US);
        leftovers = sweep_processes(job);
    }
    return leftovers;
}

/* When one rank fails, a launcher kills the others with their process groups, and waits until their
 * streams close. So a process outside the group keeps stderr open until it has swept. */
void job_hire_undertaker(struct job *job)
{
    int alive[2];
    if (!job->destination.place.launch || pipe2(alive, O_CLOEXEC) != 0)
        return;
    job->undertaker = fork();
    if (job->undertaker != 0) {
        close(alive[0]);
        return;
    }
    setsid();
    dup2(alive[0], STDIN_FILENO);
    close(STDOUT_FILENO);
    closefrom(STDERR_FILENO + 1);
    job->spool.header = NULL;
    while (read(STDIN_FILENO, alive, 1) != 0 && errno == EINTR)
        continue;
    /* Its own spool comes last, and publishes. */
    usleep(SWEEP_PAUSE_US);
    free(sweep_patiently(job).running);
    _exit(0);
}

static void end_for_launcher(const struct job *job, struct messages *warnings)
{
    struct leftovers leftovers = sweep_patiently(job);
    if (leftovers.failed_count > 0)
        messages_add(warnings,
                     "%s; the rest of the recording waits in the spool for `weft recover`",
                     leftovers.failure.text);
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
    struct leftovers leftovers = sweep_patiently(job);
    struct error error = leftovers.failure;
    bool is_whole = leftovers.failed_count == 0;
    for (size_t i = 0; is_whole && i < leftovers.running_count; i++)
        is_whole = note_number(&job->spool, NOTE_OUTLIVED_BY, leftovers.running[i], &error);
    if (leftovers.running_count > 0)
        messages_add(warnings, "%s outlived the command, and will add to %s until ending",
                     count_text(leftovers.running_count, "process").text, job->destination.path);
    free(leftovers.running);

    /* A job with a stream still to come stays without an end, so that readers notice. */
    struct error ignored;
    if (is_whole)
        is_whole = note_usage(&job->spool, RUSAGE_CHILDREN, &error) &&
                   spool_finish(&job->spool, NULL, &error);
    else
        destination_publish(&job->destination, &ignored);
    if (!is_whole)
        messages_add(warnings,
                     "%s; the rest of the recording waits in the spool for `weft recover`",
                     error.text);
    spool_release(&job->spool);
    dismiss_undertaker(job);
}
