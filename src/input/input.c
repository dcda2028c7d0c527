#include "input/input.h"

#include "accel/analysis/findings.h"
#include "accel/cut/cut.h"
#include "base/app/alloc.h"
#include "base/app/files/file.h"
#include "base/app/progress.h"
#include "fabric/analysis/findings.h"
#include "fabric/analysis/missing.h"
#include "formats/darshan/carried.h"
#include "formats/darshan/darshan.h"
#include "input/anonymize.h"
#include "input/commands.h"
#include "input/files.h"
#include "launch/read/gaps.h"
#include "launch/read/open.h"
#include "storage/read/capture.h"
#include "storage/select/narrow.h"

#include <fcntl.h>
#include <stdlib.h>

static void number_frames(struct input *input)
{
    const struct accel_process *process = input->accel.processes,
                               *end = process + input->accel.process_count;
    for (size_t i = 0; process && i < input->fabric.run_count; i++) {
        struct fabric_run *run = input->fabric.runs[i];
        while (process < end && process->stream < run->stream)
            process++;
        run->has_frame = run->start.frame && process < end && process->stream == run->stream;
        run->frame = run->has_frame ? process->first_frame + run->start.frame - 1 : 0;
    }
}

static void state_unknown_chunks(const struct recording *recording, struct messages *gaps)
{
    uint64_t count = 0, size = 0;
    for (const struct chunk *chunk = recording->chunks;
         chunk < recording->chunks + recording->chunk_count; chunk++) {
        bool is_unknown = !is_known_chunk_kind(chunk->header.kind);
        count += is_unknown;
        size += is_unknown ? chunk_size(&chunk->header) : 0;
    }
    if (count)
        messages_add(gaps, "%s (%s) of an unknown kind: " NEEDS_LATER_WEFT,
                     count_text(count, "chunk").text, size_text(size).text);
}

/* Those that show only as storage is read are added then. */
static void state_flaws(struct input *input)
{
    struct recording *recording = &input->recording;
    messages_free(&input->gaps);
    messages_free(&input->left_out);
    if (input->selection.criteria)
        messages_add(&input->left_out, "the storage calls that are not chosen by %s",
                     (const char *)input->selection.options.data);
    recording_state_gaps(recording, &input->gaps);
    state_unknown_chunks(recording, &input->gaps);
    messages_add_all(&input->left_out, &recording->left_out);
    accel_state_gaps(&input->accel, recording, &input->gaps, &input->left_out);
    fabric_state_gaps(&input->fabric, &input->gaps, &input->left_out);
}

static void survey_layers(struct input *input, enum survey_depth depth)
{
    input->depth = depth;
    accel_survey(&input->accel, &input->recording, depth);
    fabric_survey(&input->fabric, &input->recording);
    number_frames(input);
    state_flaws(input);
}

void input_survey_fully(struct input *input)
{
    if (input->depth == SURVEY_FULL)
        return;
    accel_survey_free(&input->accel);
    accel_survey(&input->accel, &input->recording, input->depth = SURVEY_FULL);
    state_flaws(input);
}

const struct messages *input_flaws(const struct input *input, enum flaw_kind kind)
{
    return (const struct messages *[]){&input->recording.damage, &input->gaps,
                                       &input->left_out}[kind];
}

static void close_recording(struct input *input)
{
    messages_free(&input->gaps);
    messages_free(&input->left_out);
    accel_survey_free(&input->accel);
    fabric_survey_free(&input->fabric);
    recording_close(&input->recording);
    if (input->imports)
        fclose(input->imports);
}

static bool protect_files(char *const paths[], size_t count, struct error *error)
{
    for (size_t i = 0; i < count; i++)
        overwrite_protect(paths[i]);
    return overwrite_check_claims(error);
}

bool input_read(struct input *input, const struct input_options *options, char *const paths[],
                enum scan_depth scan, enum survey_depth depth, struct error *error)
{
    *input = (struct input){.recording.open_fd = -1};
    struct recording *recording = &input->recording;
    if (options->waveform.map)
        overwrite_protect(options->waveform.map);
    if (!overwrite_check_claims(error) || !input_open_files(input, options, paths, scan, error) ||
        !protect_files(input->paths, input->path_count, error) ||
        !protect_files(recording->paths, recording->path_count, error)) {
        input_free(input);
        return false;
    }
    mask_recorded_commands(recording);
    input->size += recording->size;
    for (const struct stream *stream = recording->streams;
         stream < recording->streams + recording->stream_count; stream++)
        if (stream->is_log)
            *APPEND(input->logs, input->log_count) =
                (struct input_log){recording->paths[stream->chunks[0].file], stream};
    survey_layers(input, depth);
    return true;
}

static bool replace_recording(struct input *input, FILE *cut, struct error *error)
{
    struct messages damage = {0};
    messages_add_all(&damage, &input->recording.damage);
    close_recording(input);
    *input =
        (struct input){input->paths, input->path_count, .logs = input->logs, .size = input->size,
                       cut,          input->selection};
    struct short_text path = input_share_imports(input);
    bool is_open =
        recording_open(&input->recording, (char *[]){path.text, NULL}, SCAN_HEADERS, error);
    messages_add_all(&input->recording.damage, &damage);
    messages_free(&damage);
    if (is_open)
        survey_layers(input, SURVEY_QUICK);
    return is_open;
}

bool input_narrow(struct input *input, struct range frames, enum prelude prelude,
                  struct error *error)
{
    FILE *cut = input_require_frames(input, error) ? file_temporary_stream(error) : NULL;
    if (!cut)
        return false;
    if (accel_cut(&input->recording, &input->accel, frames, prelude, cut, error) &&
        file_rewind_temporary(cut, error))
        return replace_recording(input, cut, error);
    fclose(cut);
    return fail_in(error, "%s", input->paths[0]);
}

void input_free(struct input *input)
{
    io_survey_free(&input->storage);
    io_findings_free(&input->storage_findings);
    close_recording(input);
    for (size_t i = 0; i < input->path_count; i++)
        free(input->paths[i]);
    free(input->paths);
    free(input->logs);
    selection_free(&input->selection);
}

/* A recording declares its modules as it is read. */
static bool check_modules(struct input *input, const struct selection *selection,
                          struct error *error)
{
    for (size_t number = 0; !selection_check_modules(selection, error); number++) {
        struct io_job job;
        if (number == input->recording.job_count)
            return false;
        capture_read(&job, &input->recording, number, NULL);
        io_job_free(&job);
    }
    return true;
}

bool input_select(struct input *input, struct selection selection, struct error *error)
{
    selection_free(&input->selection);
    input->selection = selection;
    state_flaws(input);
    return check_modules(input, &selection, error);
}

size_t input_job_count(const struct input *input)
{
    return input->recording.job_count + input->log_count;
}

int input_open_log(struct input *input, const struct input_log *log, struct error *error)
{
    if (log->carrier)
        return darshan_unload(&input->recording, log->carrier, error);
    int fd = open(log->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        error_set_errno(error, "%s", log->path);
    return fd;
}

bool input_open_job(struct input *input, size_t number, struct io_job *job)
{
    struct recording *recording = &input->recording;
    if (number < recording->job_count) {
        capture_read(job, recording, number, &input->selection);
        io_job_narrow(job);
        return true;
    }
    const struct input_log *log = &input->logs[number - recording->job_count];
    struct error error;
    int fd = input_open_log(input, log, &error);
    if (fd >= 0 &&
        darshan_read(job, fd, log->path, &input->selection, &recording->damage, &error)) {
        mask_logged_command(job);
        io_job_narrow(job);
        return true;
    }
    if (fd >= 0)
        io_job_free(job);
    messages_add(&recording->damage, "%s", error.text);
    return false;
}

void input_close_job(struct input *input, struct io_job *job)
{
    messages_add_all(&input->gaps, &job->gaps);
    messages_add_all(&input->left_out, &job->left_out);
    io_job_free(job);
}

void input_survey_storage(struct input *input, const struct storage_visitor *visitor)
{
    io_survey_free(&input->storage);
    io_findings_free(&input->storage_findings);
    input->storage_findings = (struct io_findings){0};
    io_survey_begin(&input->storage, input_job_count(input), visitor->take_file, visitor->context);
    for (size_t number = 0; number < input_job_count(input) && !input->is_abandoned; number++) {
        struct io_job job;
        if (!visitor->needs_no_sums)
            progress_show("reading jobs", number, input_job_count(input));
        if (!input_open_job(input, number, &job))
            continue;
        if (job.capture || !visitor->needs_no_sums)
            io_survey_add(&input->storage, &job, number);
        if (visitor->needs_findings) {
            io_findings_add(&input->storage_findings, &job, &input->storage);
            io_survey_add_latencies(&input->storage, &job);
        }
        if (visitor->take_job)
            visitor->take_job(&job, number, visitor->context);
        input_close_job(input, &job);
    }
    progress_clear();
    io_survey_end(&input->storage);
}

bool input_revisit_jobs(struct input *input,
                        bool (*take)(struct io_job *job, size_t number, void *context),
                        void *context)
{
    bool goes_on = true;
    for (size_t i = 0; goes_on && i < input->storage.job_count; i++) {
        struct io_job job;
        progress_show("reading operations", i, input->storage.job_count);
        if (!input_open_job(input, input->storage.jobs[i].number, &job))
            continue;
        goes_on = take(&job, input->storage.jobs[i].number, context);
        input_close_job(input, &job);
    }
    progress_clear();
    return goes_on;
}

bool input_require_frames(const struct input *input, struct error *error)
{
    const char *cause =
        input->recording.damage.count         ? "none are in its undamaged parts"
        : accel_has_window(&input->recording) ? "none fell among those that were to be recorded"
        : input->recording.job_count == 0 && input->accel.process_count == 0
            ? input->log_count ? "a Darshan log has only storage" : "it has only cycles"
        : input->gaps.count          ? "none were seen"
        : input->accel.process_count ? "the program used XRT, but started no run"
                                     : "the program did not use XRT";
    return input->accel.frames > 0 || fail(error, "%s has no frames: %s", input->paths[0], cause);
}

bool input_require_cycles(const struct input *input, struct error *error)
{
    return input->fabric.run_count > 0 ||
           fail(error, "%s has no cycles: %s", input->paths[0],
                input->recording.damage.count ? "none are in its undamaged parts"
                : input->accel.frames ? "`weft replay --cycles -o` makes them from its frames"
                                      : "they come from `weft sim` and `weft emulate --cycles`");
}

struct findings input_findings(struct input *input)
{
    struct findings findings = {0};
    accel_findings(&input->accel, &input->recording, u64_of(input->storage_findings.whole),
                   &findings);
    io_findings_state(&input->storage_findings, &findings);
    fabric_findings(&input->fabric, &findings);
    return findings;
}
