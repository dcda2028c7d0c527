/* To the formats that hold whole jobs, with their names replaced or not. */
#include "base/app/alloc.h"
#include "base/app/files/file.h"
#include "base/text/secrets.h"
#include "cli/convert/convert.h"
#include "formats/darshan/carried.h"
#include "formats/darshan/darshan.h"
#include "input/anonymize.h"
#include "input/commands.h"
#include "stacks/read/symbols.h"
#include "storage/read/phases.h"
#include "storage/transform/excerpt.h"
#include "storage/transform/merge.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static bool write_log(struct conversion *work, struct io_job *job, FILE *stream)
{
    if (work->aliases)
        anonymize_job(work->aliases, job, &work->losses);
    work->log.aliases = work->aliases;
    return darshan_write(job, &work->log, stream, &work->losses, &work->error);
}

static void count_phase(const struct phase *phase, void *count)
{
    (void)phase;
    ++*(uint64_t *)count;
}

/* Also has the survey state the job's gaps, which the log then carries. */
static void name_what_a_log_lacks(struct conversion *work, struct io_job *job, size_t number)
{
    struct io_survey *survey = &work->input.storage;
    io_survey_add(survey, job, number);
    uint64_t phases = 0;
    each_phase(job, PHASES_UNMEASURED, count_phase, &phases);
    if (phases)
        messages_add(&work->losses, "the marked phases");
    if (survey->total.of[SUM_FAILURES])
        messages_add(&work->losses, "the calls that failed");
    if (job->traced_count)
        messages_add(&work->losses,
                     "the trace's flags, and its operations other than reads and writes");
    messages_add(&work->losses, "the commands, ends, CPU times and call sites of single processes");
    messages_add_all(&job->gaps, &work->input.gaps);
}

/* All the jobs are open at once. */
static void allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

bool convert_to_darshan(struct conversion *work)
{
    struct input *input = &work->input;
    struct io_job *jobs = xcalloc(input_job_count(input), sizeof *jobs);
    size_t count = 0;
    allow_many_files();
    io_survey_begin(&input->storage, input_job_count(input), NULL, NULL);
    for (size_t number = 0; number < input_job_count(input); number++)
        if (input_open_job(input, number, &jobs[count]) && jobs[count++].capture)
            name_what_a_log_lacks(work, &jobs[count - 1], number);
    io_survey_end(&input->storage);
    if (input->accel.process_count)
        messages_add(&work->losses, "XRT's frames and buffers");
    if (input->fabric.run_count)
        messages_add(&work->losses, "the cycle traces");

    struct io_job merged = {0};
    if (count > 1)
        io_merge(&merged, jobs, count, &work->losses);
    for (size_t i = 0; i < count; i++)
        messages_add_all(&input->gaps, &jobs[i].gaps);
    bool is_written = count > 0 ? write_log(work, count > 1 ? &merged : jobs, work->stream)
                                : fail(&work->error, "there is no job that could be read");
    io_job_free(&merged);
    for (size_t i = 0; i < count; i++)
        input_close_job(input, &jobs[i]);
    free(jobs);
    return is_written;
}

bool convert_job_to_darshan(struct conversion *work, struct io_job *job)
{
    io_survey_begin(&work->input.storage, 1, NULL, NULL);
    name_what_a_log_lacks(work, job, 0);
    io_survey_end(&work->input.storage);
    return write_log(work, job, work->stream);
}

static bool carry_rewritten(struct conversion *work, struct io_job *job, struct chunk_file *out)
{
    FILE *stream = file_temporary_stream(&work->error);
    bool is_carried = stream && write_log(work, job, stream) &&
                      file_rewind_temporary(stream, &work->error) &&
                      darshan_carry(out, fileno(stream), job->source, &work->error);
    if (stream)
        fclose(stream);
    return is_carried;
}

static bool carry(struct conversion *work, size_t number, struct chunk_file *out)
{
    struct input *input = &work->input;
    const struct input_log *log = &input->logs[number];
    struct io_job job;
    if (!input_open_job(input, input->recording.job_count + number, &job))
        return true; /* it is among the damage */
    messages_add_all(&input->gaps, &job.gaps);
    bool has_secret = strstr(job.command, SECRET_MASK),
         is_rewritten = work->aliases || has_secret || job.is_narrowed;
    if (has_secret)
        messages_add(&work->losses, "the secrets in the command of %s", log->path);
    int fd = is_rewritten ? -1 : input_open_log(input, log, &work->error);
    bool is_carried = is_rewritten ? carry_rewritten(work, &job, out)
                                   : fd >= 0 && darshan_carry(out, fd, log->path, &work->error);
    if (fd >= 0)
        close(fd);
    io_job_free(&job);
    return is_carried;
}

static bool write_excerpts(struct conversion *work, struct chunk_file *out)
{
    struct input *input = &work->input;
    if (work->aliases && input->recording.job_count)
        return fail(&work->error, "convert: choose the calls first, and anonymize the result");
    if (input->recording.job_count)
        messages_add(&work->losses, "call sites, CPU times, and the shapes of datasets");
    if (input->accel.process_count || input->fabric.run_count)
        messages_add(&work->losses, "frames and cycles");
    bool is_written = true;
    for (size_t i = 0; is_written && i < input->recording.job_count; i++) {
        struct io_job job;
        input_open_job(input, i, &job);
        is_written = excerpt_write(&job, out, &work->error);
        input_close_job(input, &job);
    }
    return is_written;
}

static bool write_streams(struct conversion *work, struct chunk_file *out)
{
    struct recording *recording = &work->input.recording;
    if (work->aliases)
        anonymize_recording(work->aliases, work->arguments->values[KEEP_DATA], recording, out,
                            &work->losses);
    for (size_t i = 0; !work->aliases && i < recording->stream_count; i++)
        if (!recording->streams[i].is_log)
            copy_stream_masked(recording, &recording->streams[i], out);
    if (!work->aliases)
        symbols_write(recording, NAMING_LATER, out);
    return true;
}

bool convert_to_weft(struct conversion *work)
{
    struct chunk_file out = {.stream = work->stream};
    bool is_written = (work->input.selection.criteria ? write_excerpts : write_streams)(work, &out);
    for (size_t i = 0; is_written && i < work->input.log_count; i++)
        is_written = carry(work, i, &out);
    chunk_file_free(&out);
    return is_written;
}
