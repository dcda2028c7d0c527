#include "base/alloc.h"
#include "base/file.h"
#include "cli/cycle_options.h"
#include "cli/input.h"
#include "fabric/baseline.h"
#include "formats/darshan/carried.h"
#include "formats/darshan/darshan.h"
#include "formats/loom/loom.h"
#include "formats/perfetto/perfetto.h"
#include "formats/waveform/waveform.h"
#include "formats/xrt/replay_json.h"
#include "io/merge.h"
#include "io/phases.h"

#include <libgen.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    TO,
    OUTPUT,
    ANONYMIZE,
    KEY,
    PROCESS,
    CUT,
    FILTER = CUT + CUT_OPTION_COUNT,
    INVOCATION = FILTER + FILTER_OPTION_COUNT,
};

struct conversion {
    const struct arguments *arguments;
    struct input input;
    char *path;
    FILE *stream;
    struct aliases *aliases; /* NULL unless names are to be replaced */
    struct messages losses;
    struct error error;
};

static bool write_log(struct conversion *work, struct io_job *job, FILE *stream)
{
    if (work->aliases)
        anonymize_job(work->aliases, job, &work->losses);
    return darshan_write(job, work->aliases, stream, &work->losses, &work->error);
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
    each_phase(job, count_phase, &phases);
    if (phases)
        messages_add(&work->losses, "the marked phases");
    if (survey->total.of[SUM_FAILURES])
        messages_add(&work->losses, "the calls that failed");
    if (job->traced_count)
        messages_add(
            &work->losses,
            "the trace's thread ids and flags, and its operations other than reads and writes");
    messages_add(&work->losses, "the commands, ends and CPU times of single processes");
    messages_add_all(&job->gaps, &work->input.gaps);
}

/* All the jobs are open at once. */
static void allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static bool convert_to_darshan(struct conversion *work)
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

static bool carry_anonymized(struct conversion *work, struct io_job *job, struct chunk_file *out)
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
    int fd = work->aliases ? -1 : input_open_log(input, log, &work->error);
    bool is_carried = work->aliases ? carry_anonymized(work, &job, out)
                                    : fd >= 0 && darshan_carry(out, fd, log->path, &work->error);
    if (fd >= 0)
        close(fd);
    io_job_free(&job);
    return is_carried;
}

static bool convert_to_weft(struct conversion *work)
{
    struct recording *recording = &work->input.recording;
    struct chunk_file out = {.stream = work->stream};
    if (work->aliases)
        anonymize_recording(work->aliases, recording, &out);
    if (work->aliases && work->input.accel.process_count)
        complain("XRT's buffers, images, kernel names and error texts stay as they are");
    for (size_t i = 0; !work->aliases && i < recording->stream_count; i++)
        for (size_t k = 0; !recording->streams[i].is_log && k < recording->streams[i].chunk_count;
             k++)
            chunk_file_copy(&out, recording, &recording->streams[i].chunks[k]);
    bool is_written = true;
    for (size_t i = 0; is_written && i < work->input.log_count; i++)
        is_written = carry(work, i, &out);
    chunk_file_free(&out);
    return is_written;
}

/* The output's name with another ending in place of `old`, or after it. */
static char *name_beside(const char *path, const char *old, const char *ending)
{
    size_t length = strlen(path), cut = strlen(old);
    bool has_old = length > cut && strcasecmp(path + length - cut, old) == 0;
    return xformat("%.*s%s", (int)(length - (has_old ? cut : 0)), path, ending);
}

static bool write_statistics_beside(struct conversion *work, uint64_t event_count)
{
    const struct fabric_run *run = work->input.fabric.runs[0];
    char *stem = name_beside(work->arguments->values[OUTPUT], ".trace", "");
    char *paths[] = {xformat("%s.stat", stem), name_beside(stem, ".gem5", ".accel.stat.json")};
    struct output stat, json;
    bool is_written = output_open(&stat, paths[0], 0600, &work->error), is_open = is_written;
    if (is_open && !loom_has_gem5_statistics(run)) {
        loom_write_statistics(&work->input.recording, run, event_count, stat.stream);
    } else if (is_open && (is_written = output_open(&json, paths[1], 0600, &work->error))) {
        loom_write_gem5_statistics(&work->input.recording, run, stat.stream, json.stream);
        is_written = output_commit(&json, &work->error);
    }
    is_written = is_open && output_finish(&stat, is_written, &work->error);
    free(paths[0]);
    free(paths[1]);
    free(stem);
    return is_written;
}

static bool choose_cycles(struct conversion *work, struct filter *filter)
{
    if (input_job_count(&work->input))
        messages_add(&work->losses, "the storage calls and XRT's frames");
    return input_require_cycles(&work->input, &work->error) &&
           option_cycles(work->arguments, FILTER, &work->input, filter, &work->error);
}

static bool choose_invocation(struct conversion *work, const char *format, struct filter *filter)
{
    return choose_cycles(work, filter) &&
           (work->input.fabric.run_count == 1 ||
            fail(&work->error,
                 "%s holds one invocation, and there are %zu; choose one with --invocation", format,
                 work->input.fabric.run_count));
}

static bool convert_to_loom(struct conversion *work)
{
    struct input *input = &work->input;
    struct filter filter;
    if (!choose_invocation(work, "a LOOM trace", &filter))
        return false;
    if (!(input->fabric.runs[0]->outcome.lacks & LACKS_HANDSHAKES))
        messages_add(&work->losses, "the channels and the mapping");
    uint64_t count =
        loom_write_trace(&input->recording, input->fabric.runs[0], &filter, work->stream);
    return strcmp(work->arguments->values[OUTPUT], "-") == 0 || fflush(work->stream) != 0 ||
           ferror(work->stream) || write_statistics_beside(work, count);
}

static bool convert_to_vcd(struct conversion *work)
{
    struct filter filter;
    if (!choose_invocation(work, "a VCD", &filter))
        return false;
    vcd_write(&work->input.recording, work->input.fabric.runs[0], &filter, work->stream);
    return true;
}

static bool convert_to_baseline(struct conversion *work)
{
    struct filter filter;
    return choose_cycles(work, &filter) &&
           (filter_keeps_all(&filter) ||
            fail(&work->error, "convert: a baseline is of whole invocations")) &&
           baseline_write(&work->input.fabric, work->stream, &work->error);
}

static bool convert_to_xrt(struct conversion *work)
{
    struct input *input = &work->input;
    char *path = xstrdup(work->path);
    struct replay_json_export request = {&input->recording, &input->accel, 0, dirname(path),
                                         &work->losses};
    if (input->fabric.run_count || (input_job_count(input) && !work->arguments->values[CUT]))
        messages_add(&work->losses, "the storage calls and cycles");
    bool is_written = option_count(work->arguments, PROCESS, &request.pid, &work->error) &&
                      input_require_frames(input, &work->error) &&
                      replay_json_export(&request, work->stream, &work->error);
    free(path);
    return is_written;
}

struct tracing {
    struct perfetto trace;
    struct axis axis;
    struct error *error;
};

static bool trace_job(struct io_job *job, size_t number, void *context)
{
    struct tracing *tracing = context;
    return each_job_interval(job, number, &tracing->axis, perfetto_add, &tracing->trace,
                             tracing->error);
}

static bool convert_to_perfetto(struct conversion *work)
{
    struct input *input = &work->input;
    struct filter filter;
    if (!option_cycles(work->arguments, FILTER, input, &filter, &work->error))
        return false;
    struct tracing tracing = {.error = &work->error};
    input_survey_storage(input, &(struct storage_visitor){0});
    axis_make(&tracing.axis, &input->storage);
    perfetto_begin(&tracing.trace, &input->fabric, work->stream);
    bool is_written = input_revisit_jobs(input, trace_job, &tracing);
    for (size_t i = 0; i < input->accel.process_count; i++)
        each_accel_interval(&input->recording, &input->accel.processes[i], &tracing.axis,
                            perfetto_add, &tracing.trace);
    perfetto_add_cycles(&tracing.trace, &filter);
    if (input_job_count(input))
        messages_add(&work->losses, tracing.trace.processes.count
                                        ? "the counters"
                                        : "everything: the log has counters, and no trace");
    if (!tracing.axis.is_calendar)
        messages_add(&work->losses, "the time between the jobs, which all start at 0");
    perfetto_end(&tracing.trace);
    axis_free(&tracing.axis);
    return is_written;
}

static const struct target {
    const char *name, *ending;
    bool (*write)(struct conversion *work);
    bool chooses_cycles, replaces_names, is_folder;
} targets[] = {{"weft", "weft", convert_to_weft, .replaces_names = true},
               {"darshan", "darshan", convert_to_darshan, .replaces_names = true},
               {"xrt", "", convert_to_xrt, .is_folder = true},
               {"loom", "trace", convert_to_loom, .chooses_cycles = true},
               {"perfetto", "json", convert_to_perfetto, .chooses_cycles = true},
               {"vcd", "vcd", convert_to_vcd, .chooses_cycles = true},
               {"baseline", "baseline", convert_to_baseline, .chooses_cycles = true}};

/* Without --to, the output's name tells. */
static bool choose_target(const struct arguments *arguments, size_t *target, struct error *error)
{
    const char *names[COUNT_OF(targets) + 1] = {0};
    const char *path = arguments->values[OUTPUT], *slash = strrchr(path, '/');
    const char *ending =
        strcmp(slash ? slash + 1 : path, REPLAY_JSON_NAME) == 0 ? "." : strrchr(path, '.');
    *target = COUNT_OF(targets);
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        names[i] = targets[i].name;
        *target = ending && strcasecmp(ending + 1, targets[i].ending) == 0 ? i : *target;
    }
    return option_choice(arguments, TO, names, target, error) &&
           (*target < COUNT_OF(targets) || fail(error, "convert: missing --to FORMAT")) &&
           (targets[*target].replaces_names || !arguments->values[ANONYMIZE] ||
            fail(error, "convert: --anonymize is not for --to %s; convert to weft first",
                 targets[*target].name)) &&
           (targets[*target].is_folder || !arguments->values[PROCESS] ||
            fail(error, "convert: --process is for --to xrt")) &&
           (targets[*target].chooses_cycles ||
            !has_any_option(arguments, FILTER, FILTER_OPTION_COUNT + INVOCATION_OPTION_COUNT) ||
            fail(error, "convert: cycles cannot be chosen for --to %s", targets[*target].name));
}

/* A capture is named by its folder, or by the JSON file in that. */
static bool write_output(struct conversion *work, const struct target *target)
{
    const char *name = work->arguments->values[OUTPUT];
    bool is_folder = target->is_folder && strcasecmp(strrchr(name, '.') ?: "", ".json") != 0;
    if (is_folder && strcmp(name, "-") == 0)
        return fail(&work->error, "convert: --to xrt writes a folder");
    work->path = is_folder ? xformat("%s/" REPLAY_JSON_NAME, name) : xstrdup(name);
    if (!input_allows_output(&work->input, work->path, &work->error) ||
        !input_cut(&work->input, work->arguments, CUT, &work->error))
        return false;
    bool is_made = is_folder && mkdir(name, 0700) == 0;
    struct output output;
    bool is_done = output_open(&output, work->path, 0600, &work->error);
    work->stream = is_done ? output.stream : NULL;
    is_done = is_done && output_finish(&output, target->write(work), &work->error);
    if (is_made && !is_done)
        rmdir(name);
    return is_done;
}

static int run_convert(const struct arguments *arguments)
{
    struct aliases aliases = {.key = arguments->values[KEY] ?: ""};
    struct conversion work = {arguments, .aliases = arguments->values[ANONYMIZE] ? &aliases : NULL};
    size_t target;
    if (!(arguments->values[OUTPUT] || fail(&work.error, "convert: missing -o OUT")) ||
        !choose_target(arguments, &target, &work.error) ||
        !input_open(&work.input, arguments, arguments->operands, SURVEY_QUICK, &work.error))
        return give_up(&work.error);

    bool is_done = write_output(&work, &targets[target]);
    input_warn_of_flaws(&work.input);
    if (is_done)
        complain_of_each("the output lacks ", &work.losses);
    messages_free(&work.losses);
    aliases_free(&aliases);
    free(work.path);
    return input_close(&work.input, is_done ? EXIT_FINE : give_up(&work.error));
}

const struct command convert_command = {
    .name = "convert",
    .usage = "FILE... --to weft|darshan|xrt|loom|perfetto|vcd|baseline [OPTION...] -o OUT",
    .summary =
        "Imports, exports, merges and cuts recordings and other tools' files.\n"
        "Names whatever the output cannot hold. A recording holds any number of jobs as they\n"
        "are. A Darshan log holds one, so several become one, with their ranks in turn.\n"
        "XRT's capture is a folder with a replay.json, for xrt-replay.\n"
        "A LOOM trace holds one invocation, and X.stat is written beside X.trace.\n"
        "Perfetto gets all the layers on one timeline, as JSON. A VCD holds one invocation.\n"
        "A baseline has only the statistics of cycles, for `weft diff`.",
    .example = "weft convert run.weft --to darshan -o run.darshan",
    .options =
        {
            [TO] = {"to", 0, "weft|darshan|xrt|loom|perfetto|vcd|baseline",
                    "by default, as OUT ends", NULL},
            [OUTPUT] = {"output", 'o', "OUT", "the file to write", NULL},
            [ANONYMIZE] = {"anonymize", 0, NULL, "replace paths, hosts, user and command", NULL},
            [KEY] = {"key", 0, "SECRET", "without one, a guessed name can be confirmed",
                     "WEFT_KEY"},
            [PROCESS] = {"process", 0, "PID", "for xrt: only this process's frames", NULL},
            [CUT] = CUT_OPTIONS,
            [FILTER] = FILTER_OPTIONS,
            [INVOCATION] = INVOCATION_OPTIONS,
            WAVEFORM_OPTIONS,
        },
    .required_operand = "FILE",
    .run = run_convert,
};
