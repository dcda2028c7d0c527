#include "cli/convert/finish_log.h"

#include "base/app/alloc.h"
#include "base/app/files/file.h"
#include "base/os/clock.h"
#include "base/text/text.h"
#include "cli/convert/convert.h"
#include "launch/process/partial_log.h"
#include "launch/process/site.h"
#include "launch/process/spool_folder.h"
#include "launch/process/variables.h"
#include "launch/read/launch_state.h"
#include "launch/supervise/sweep.h"
#include "storage/record/journal.h"
#include "store/format/hash.h"
#include "store/format/note_keys.h"
#include "store/read/stream.h"
#include "store/write/side_folder.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    AS_DARSHAN
};

static bool is_whole(const struct recording *recording)
{
    bool is_whole = recording->damage.count == 0 && recording->job_count == 1;
    for (size_t i = 0; i < recording->stream_count; i++)
        is_whole &= !recording->streams[i].is_copy;
    if (is_whole && recording->jobs->is_launch) {
        struct launch_state state;
        launch_state_find(&state, recording, 0);
        is_whole = state.ranks[RANK_MISSING].count == 0;
        launch_state_free(&state);
    }
    return is_whole;
}

/* As Darshan names it, by the local time. Its last number is the seconds that writing took. */
static char *name_by_job(const struct darshan_setup *setup, const struct io_job *job, uint64_t pid)
{
    struct tm at;
    localtime_r(&(time_t){(time_t)(job->start_date / NS_PER_SECOND)}, &at);
    char day[40] = "", *program = xstrdup(job->command);
    if (setup->has_dated_folders)
        snprintf(day, sizeof day, "/%d/%d/%d", at.tm_year + 1900, at.tm_mon + 1, at.tm_mday);
    program[strcspn(program, " ")] = 0;
    char *name = xformat("%s%s/%s_%s_id%" PRId64 "-%" PRIu64 "_%d-%d-%d-%" PRIu64 "_1" LOG_ENDING,
                         setup->folder, day, getenv("LOGNAME") ?: id_text(geteuid()).text,
                         basename(program), job->id, pid, at.tm_mon + 1, at.tm_mday,
                         (at.tm_hour * 60 + at.tm_min) * 60 + at.tm_sec, random_id());
    free(program);
    make_folders_above(name);
    return name;
}

/* LOG.ID.darshan_partial gives LOG, which is taken at once, so that no other job has it too. If
 * that must stay as it is, it gives LOG.ID.darshan. */
static char *name_by_recording(const char *recording, bool replaces)
{
    char *other =
        xformat("%.*s" LOG_ENDING, (int)(strlen(recording) - strlen(PARTIAL_ENDING)), recording);
    const char *id = memrchr(other, '.', strlen(other) - strlen(LOG_ENDING));
    char *name = xformat("%.*s", (int)(id ? id - other : 0), other);
    int fd = replaces ? -1 : open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool is_free = replaces ? overwrite_check(name, FILE_DARSHAN_LOG, &(struct error){0}) : fd >= 0;
    if (fd >= 0)
        close(fd);
    if (!is_free)
        complain("%s stays as it is; the log is %s", name, other);
    free(is_free ? other : name);
    return is_free ? name : other;
}

/* The log may be read by those who could read the recording. */
static bool write_log(struct conversion *work, struct io_job *job, const struct stat *like)
{
    struct output output;
    if (!output_open(&output, work->path, FILE_DARSHAN_LOG, 0600, &work->error))
        return false;
    work->stream = output.stream;
    if (like->st_mode & S_IRGRP && fchown(fileno(output.stream), (uid_t)-1, like->st_gid) == 0)
        fchmod(fileno(output.stream), 0640);
    return output_finish(&output, convert_job_to_darshan(work, job), &work->error);
}

static void remove_recording(const struct recording *recording, const char *path)
{
    for (size_t i = 0; i < recording->path_count; i++)
        unlink(recording->paths[i]);
    char *side_folder = xformat("%s" SIDE_FOLDER_ENDING, path);
    rmdir(side_folder);
    free(side_folder);
}

static int finish_locked(const char *path, const struct stat *status,
                         const struct darshan_setup *setup, bool replaces)
{
    struct conversion work = {.log.setup = setup};
    struct io_job job;
    if (!site_flag(VARIABLE_NO_THREAD_IDS, &work.log.lacks_thread_ids, &work.error) ||
        !input_read(&work.input, &(struct input_options){0}, (char *[]){(char *)path, NULL},
                    SCAN_PAYLOADS, SURVEY_QUICK, &work.error))
        return give_up(&work.error);
    const struct recording *recording = &work.input.recording;
    int result = EXIT_ANSWER_IS_NO;
    if (is_whole(recording) && input_open_job(&work.input, 0, &job)) {
        const char *id = setup->job_variable ? getenv(setup->job_variable) : NULL;
        job.id = (id ? strtol(id, NULL, 10) : 0) ?: job.id;
        work.path =
            setup->folder && !setup->log
                ? name_by_job(setup, &job, stream_number(recording->jobs->main_stream, NOTE_PID))
                : name_by_recording(path, replaces);
        result = write_log(&work, &job, status) ? EXIT_FINE : give_up(&work.error);
        input_close_job(&work.input, &job);
    }
    if (result == EXIT_FINE && recording->damage.count == 0)
        remove_recording(recording, path);
    messages_free(&work.losses);
    free(work.path);
    input_free(&work.input);
    return result;
}

int finish_log(const char *recording, const struct darshan_setup *setup, bool replaces)
{
    char folder[PATH_MAX];
    for (size_t choice = 0; spool_folder(choice, folder); choice++)
        sweep(folder, &(struct sweeper){.flush = journal_flush, .path = recording},
              &(struct error){0});
    /* Several may come at once. The later ones find it gone. */
    struct stat status;
    int fd = open(recording, O_RDWR | O_CLOEXEC), result = EXIT_ANSWER_IS_NO;
    if (fd < 0)
        return result;
    flock(fd, LOCK_EX);
    if (stat(recording, &status) == 0)
        result = finish_locked(recording, &status, setup, replaces);
    close(fd);
    return result;
}

static int run_finish_log(const struct arguments *arguments)
{
    struct error error;
    struct darshan_setup setup = {0};
    if (!site_load(&error) ||
        !(is_partial_log(arguments->operands[0]) ||
          fail(&error, "%s does not end in " PARTIAL_ENDING, arguments->operands[0])))
        return give_up(&error);
    if (arguments->values[AS_DARSHAN])
        darshan_setup_read(&setup);
    if (getenv(VARIABLE_OUTPUT))
        setup.folder = NULL;
    return finish_log(arguments->operands[0], &setup, false);
}

const struct command finish_log_command = {
    .name = FINISH_LOG_PROGRAM,
    .usage = "FILE" PARTIAL_ENDING " [--as-darshan]",
    .summary = "Makes a job's Darshan log once the job has ended. The probe runs this.",
    .example = FINISH_LOG_PROGRAM " job.darshan.4711" PARTIAL_ENDING,
    .options = {[AS_DARSHAN] = {"as-darshan", 0, NULL, "heed Darshan's settings", NULL}},
    .required_operand = "FILE",
    .run = run_finish_log,
    .is_a_program = true,
};
