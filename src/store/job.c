#include "store/job.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/install.h"
#include "base/text.h"
#include "store/hash.h"
#include "store/notes.h"
#include "store/sweep.h"
#include "store/variables.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* The processes of a killed group take a moment to go, and to give up their spools. */
    LAST_SWEEPS = 10,
    SWEEP_PAUSE_US = 10000,
};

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
    char text[PATH_MAX];
    set_variable(VARIABLE_OUTPUT, job->destination.path);
    snprintf(text, sizeof text, "%" PRIx64 ":%" PRIu64, job->destination.owner, origin.date);
    set_variable(VARIABLE_JOB, text);
    const char *spool = getenv(VARIABLE_SPOOL);
    if (spool && *spool && realpath(spool, text))
        set_variable(VARIABLE_SPOOL, text);
}

bool job_begin(struct job *job, const char *path, char *const command[], spool_settler *settle,
               struct error *error)
{
    *job = (struct job){.settle = settle};
    char target[PATH_MAX];
    uint64_t id = random_id();
    struct moment origin = moment_now();
    if (!destination_init(&job->destination, realpath(path, target) ? target : path, id, error) ||
        !destination_create(&job->destination, error))
        return false;
    /* The file's first chunk is the owner's, which is how late writers know the file. */
    if (!spool_begin(&job->spool, &job->destination, id, settle, error) ||
        !note_origin(&job->spool, ROLE_JOB, command, origin, error) ||
        !note_mounts(&job->spool, error) || !spool_drain(&job->spool, job->spool.lanes[0], error) ||
        !install_preload("libweft-probe.so", error)) {
        job_cancel(job);
        return false;
    }
    direct_probe(job, origin);
    return true;
}

void job_cancel(struct job *job)
{
    if (job->spool.header)
        unlink(job->spool.path);
    spool_release(&job->spool);
    destination_discard(&job->destination);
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
    struct sweeper sweeper = {job->destination.owner, job->settle, count_leftover, &leftovers};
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

void job_end(struct job *job, int status, struct messages *warnings)
{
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
}
