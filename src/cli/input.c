#include "cli/input.h"

#include "accel/findings.h"
#include "base/alloc.h"
#include "base/file.h"
#include "base/progress.h"
#include "fabric/findings.h"
#include "fabric/lacks.h"
#include "fabric/trace_file.h"
#include "formats/darshan/carried.h"
#include "formats/darshan/darshan.h"
#include "formats/json.h"
#include "formats/loom/loom.h"
#include "formats/waveform/waveform.h"
#include "io/capture.h"
#include "store/gaps.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

struct sorting {
    struct input *input;
    struct waveform_options waveform;
    const char *operand;
    char **recordings;
    size_t recording_count;
    struct error *error;
    bool has_failed;
    struct messages damage;
};

static bool import_trace(struct sorting *sorting, const char *path, bool is_waveform)
{
    struct input *input = sorting->input;
    if (!input->imports && !(input->imports = file_temporary_stream(sorting->error)))
        return false;
    struct trace_file trace;
    trace_file_begin(&trace, input->imports, NULL);
    bool is_imported = is_waveform
                           ? waveform_import(path, &sorting->waveform, trace.sink, &sorting->damage,
                                             sorting->error)
                           : loom_import(path, trace.sink, &sorting->damage, sorting->error);
    trace_file_end(&trace);
    return is_imported;
}

static bool is_among_paths(const struct input *input, const char *path)
{
    for (size_t i = 0; i < input->path_count; i++)
        if (is_same_file(input->paths[i], path))
            return true;
    return false;
}

static void add_trace(struct sorting *sorting, const char *path, bool is_waveform,
                      bool is_in_folder)
{
    struct input *input = sorting->input;
    struct stat status;
    if (sorting->has_failed || is_among_paths(input, path))
        return;
    input->size += stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
    *APPEND(input->paths, input->path_count) = xstrdup(path);
    if (import_trace(sorting, path, is_waveform))
        return;
    messages_add(&sorting->damage, "%s", sorting->error->text);
    sorting->has_failed = !is_in_folder;
}

/* A file that goes with a LOOM trace stands for it. False if the file is neither. */
static bool sort_trace(struct sorting *sorting, const char *path, int fd, bool is_in_folder)
{
    char *trace = loom_recognises(fd) ? xstrdup(path) : fd >= 0 ? loom_trace_beside(path) : NULL;
    bool is_trace = trace;
    if (is_trace)
        add_trace(sorting, trace, false, is_in_folder);
    free(trace);
    return is_trace;
}

static bool has_ending(const char *path, const char *ending)
{
    return strcasecmp(strrchr(path, '.') ?: "", ending) == 0;
}

/* Among thousands of logs in a folder, a bad one is only damage. */
static void sort_file(const char *path, void *context)
{
    struct sorting *sorting = context;
    struct input *input = sorting->input;
    bool is_in_folder = strcmp(path, sorting->operand) != 0;
    bool is_named_otherwise =
        is_in_folder && (has_ending(path, ".weft") || has_ending(path, ".darshan"));
    if (!is_named_otherwise && waveform_recognises(path)) {
        add_trace(sorting, path, true, is_in_folder);
        return;
    }
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    uint8_t start[CHUNK_MAGIC_SIZE];
    bool is_recording =
        read_exactly(fd, start, sizeof start, 0) && memcmp(start, chunk_magic, sizeof start) == 0;
    /* Many tools name a file .trace. */
    if (!is_recording && (sort_trace(sorting, path, fd, is_in_folder) ||
                          (is_in_folder && has_ending(path, ".trace")))) {
        close(fd);
        return;
    }
    char *own = *APPEND(input->paths, input->path_count) = xstrdup(path);
    bool is_log =
        !is_recording && (darshan_recognises(fd) || (is_in_folder && has_ending(path, ".darshan")));
    if (!is_log) {
        *APPEND(sorting->recordings, sorting->recording_count) = own;
    } else {
        APPEND(input->logs, input->log_count)->path = own;
        input->size += fd >= 0 ? (uint64_t)lseek(fd, 0, SEEK_END) : 0;
        if (!is_in_folder && !sorting->has_failed && !darshan_is_readable(fd, sorting->error))
            sorting->has_failed = !fail_in(sorting->error, "%s", path);
    }
    if (fd >= 0)
        close(fd);
}

static bool open_files(struct input *input, const struct arguments *arguments, char *const paths[],
                       enum scan_depth depth, struct error *error)
{
    struct sorting sorting = {input,
                              {option_called(arguments, "clock"), option_called(arguments, "reset"),
                               option_called(arguments, "scope"), option_called(arguments, "depth"),
                               option_called(arguments, "channels")},
                              .error = error};
    for (; *paths && !sorting.has_failed; paths++) {
        sorting.operand = *paths;
        size_t found = file_each_below(
            *paths,
            (const char *const[]){".weft", ".darshan", ".trace", ".vcd", ".vcd.gz", ".fst", NULL},
            sort_file, &sorting);
        if (!sorting.has_failed && (found == 0 || input->path_count == 0))
            sorting.has_failed = !fail(
                error, "%s: this folder has no recordings, Darshan logs, LOOM traces or waveforms",
                *paths);
    }
    char imports[32];
    if (input->imports && !sorting.has_failed) {
        sorting.has_failed = !file_rewind_temporary(input->imports, error);
        snprintf(imports, sizeof imports, "/proc/self/fd/%d", fileno(input->imports));
        *APPEND(sorting.recordings, sorting.recording_count) = imports;
        input->size -= (uint64_t)lseek(fileno(input->imports), 0, SEEK_END);
    }
    *APPEND(sorting.recordings, sorting.recording_count) = NULL;
    bool is_open =
        !sorting.has_failed && recording_open(&input->recording, sorting.recordings, depth, error);
    messages_add_all(&input->recording.damage, &sorting.damage);
    messages_free(&sorting.damage);
    free(sorting.recordings);
    return is_open;
}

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

static bool open_input(struct input *input, const struct arguments *arguments, char *const paths[],
                       enum scan_depth scan, enum survey_depth depth, struct error *error)
{
    *input = (struct input){.recording.open_fd = -1};
    if (!open_files(input, arguments, paths, scan, error)) {
        input_close(input, EXIT_NOT_DONE);
        return false;
    }
    struct recording *recording = &input->recording;
    input->size += recording->size;
    for (const struct stream *stream = recording->streams;
         stream < recording->streams + recording->stream_count; stream++)
        if (stream->is_log)
            *APPEND(input->logs, input->log_count) =
                (struct input_log){recording->paths[stream->chunks[0].file], stream};
    accel_survey(&input->accel, recording, depth);
    recording_state_gaps(recording, &input->gaps);
    messages_add_all(&input->left_out, &recording->left_out);
    accel_state_gaps(&input->accel, &input->gaps);
    fabric_survey(&input->fabric, recording);
    number_frames(input);
    fabric_state_gaps(&input->fabric, &input->gaps, &input->left_out);
    return true;
}

bool input_open(struct input *input, const struct arguments *arguments, char *const paths[],
                enum survey_depth depth, struct error *error)
{
    return open_input(input, arguments, paths, SCAN_PAYLOADS, depth, error);
}

bool input_open_lazily(struct input *input, const struct arguments *arguments, char *const paths[],
                       struct error *error)
{
    return open_input(input, arguments, paths, SCAN_HEADERS, SURVEY_QUICK, error);
}

int input_close(struct input *input, int status)
{
    bool is_damaged = input->recording.damage.count > 0;
    io_survey_free(&input->storage);
    io_findings_free(&input->storage_findings);
    messages_free(&input->gaps);
    messages_free(&input->left_out);
    accel_survey_free(&input->accel);
    fabric_survey_free(&input->fabric);
    recording_close(&input->recording);
    if (input->imports)
        fclose(input->imports);
    for (size_t i = 0; i < input->path_count; i++)
        free(input->paths[i]);
    free(input->paths);
    free(input->logs);
    return status == EXIT_FINE && is_damaged ? EXIT_ANSWER_IS_NO : status;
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
        capture_read(job, recording, number);
        return true;
    }
    const struct input_log *log = &input->logs[number - recording->job_count];
    struct error error;
    int fd = input_open_log(input, log, &error);
    if (fd >= 0 && darshan_read(job, fd, log->path, &recording->damage, &error))
        return true;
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
    io_survey_begin(&input->storage, input_job_count(input), visitor->take_file, visitor->context);
    for (size_t number = 0; number < input_job_count(input); number++) {
        struct io_job job;
        if (!visitor->needs_no_sums)
            progress_show("reading jobs", number, input_job_count(input));
        if (!input_open_job(input, number, &job))
            continue;
        if (job.capture || !visitor->needs_no_sums)
            io_survey_add(&input->storage, &job, number);
        if (visitor->needs_findings)
            io_findings_add(&input->storage_findings, &job, &input->storage);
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
        input->recording.damage.count ? "none are in its undamaged parts"
        : input->recording.job_count == 0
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

struct findings input_findings(const struct input *input)
{
    struct findings findings = {0};
    accel_findings(&input->accel, (uint64_t)input->storage_findings.whole, &findings);
    io_findings_state(&input->storage_findings, &findings);
    fabric_findings(&input->fabric, &findings);
    return findings;
}

bool input_allows_output(const struct input *input, const char *path, struct error *error)
{
    for (size_t i = 0; i < input->path_count; i++)
        if (is_same_file(path, input->paths[i]))
            return fail(error, "cannot write %s: it is the recording being read", path);
    for (size_t i = 0; i < input->recording.path_count; i++)
        if (is_same_file(path, input->recording.paths[i]))
            return fail(error, "cannot write %s: it is part of the recording being read", path);
    return true;
}

void print_line(const char *heading, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    require_memory(vasprintf(&text, format, arguments) >= 0);
    va_end(arguments);
    printf("%-*s", (int)strlen(SUMMARY_INDENT), heading);
    print_visible(stdout, text);
    putchar('\n');
    free(text);
}

static void print_messages(const char *heading, const struct messages *messages)
{
    for (size_t i = 0; i < messages_shown(messages); i++)
        print_line(heading, "%s", messages_at(messages, i));
}

void input_print_flaws(const struct input *input, enum format format)
{
    if (format == FORMAT_JSON) {
        json_messages("damage", &input->recording.damage);
        json_messages("gaps", &input->gaps);
        json_messages("left_out", &input->left_out);
    } else {
        print_messages("Damage", &input->recording.damage);
        print_messages("Gap", &input->gaps);
        print_messages("Left out", &input->left_out);
    }
}

void input_warn_of_flaws(const struct input *input)
{
    complain_of_each("damage: ", &input->recording.damage);
    complain_of_each("gap: ", &input->gaps);
    complain_of_each("left out: ", &input->left_out);
}
