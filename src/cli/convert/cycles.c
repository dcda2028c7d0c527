/* To the formats whose cycles can be chosen. */
#include "base/app/alloc.h"
#include "base/app/files/file.h"
#include "cli/convert/convert.h"
#include "fabric/analysis/baseline.h"
#include "formats/loom/loom.h"
#include "formats/perfetto/perfetto.h"
#include "formats/waveform/waveform.h"

#include <stdlib.h>
#include <strings.h>

/* The output's name with another ending in place of `old`, or after it. */
static char *name_beside(const char *path, const char *old, const char *ending)
{
    size_t length = strlen(path), cut = strlen(old);
    bool has_old = length > cut && strcasecmp(path + length - cut, old) == 0;
    return xformat("%.*s%s", (int)(length - (has_old ? cut : 0)), path, ending);
}

/* The second path is NULL unless the run has gem5's statistics. */
static bool claim_statistics(struct conversion *work, char *paths[2])
{
    char *stem = name_beside(work->path, ".trace", "");
    paths[0] = xformat("%s.stat", stem);
    if (loom_has_gem5_statistics(work->input.fabric.runs[0]))
        paths[1] = name_beside(stem, ".gem5", ".accel.stat.json");
    free(stem);
    return overwrite_claim(paths[0], FILE_LOOM_STATISTICS, &work->error) &&
           (!paths[1] || overwrite_claim(paths[1], FILE_LOOM_STATISTICS, &work->error));
}

static bool write_statistics(struct conversion *work, char *const paths[2], uint64_t event_count)
{
    const struct fabric_run *run = work->input.fabric.runs[0];
    struct output stat, json;
    bool is_written = true;
    if (!output_open(&stat, paths[0], FILE_LOOM_STATISTICS, 0600, &work->error))
        return false;
    if (!paths[1]) {
        loom_write_statistics(&work->input.recording, run, event_count, stat.stream);
    } else if ((is_written =
                    output_open(&json, paths[1], FILE_LOOM_STATISTICS, 0600, &work->error))) {
        loom_write_gem5_statistics(&work->input.recording, run, stat.stream, json.stream);
        is_written = output_commit(&json, &work->error);
    }
    return output_finish(&stat, is_written, &work->error);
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

bool convert_to_loom(struct conversion *work)
{
    struct input *input = &work->input;
    struct filter filter;
    if (!choose_invocation(work, "a LOOM trace", &filter))
        return false;
    if (!(input->fabric.runs[0]->outcome.lacks & LACKS_HANDSHAKES))
        messages_add(&work->losses, "the channels and the mapping");
    char *paths[2] = {0};
    bool is_written = strcmp(work->path, "-") == 0 || claim_statistics(work, paths);
    if (is_written) {
        uint64_t count =
            loom_write_trace(&input->recording, input->fabric.runs[0], &filter, work->stream);
        is_written = !paths[0] || fflush(work->stream) != 0 || ferror(work->stream) ||
                     write_statistics(work, paths, count);
    }
    free(paths[0]);
    free(paths[1]);
    return is_written;
}

bool convert_to_vcd(struct conversion *work)
{
    struct filter filter;
    if (!choose_invocation(work, "a VCD", &filter))
        return false;
    vcd_write(&work->input.recording, work->input.fabric.runs[0], &filter, work->stream);
    return true;
}

bool convert_to_baseline(struct conversion *work)
{
    struct filter filter;
    return choose_cycles(work, &filter) &&
           (filter_keeps_all(&filter) ||
            fail(&work->error, "convert: a baseline is of whole invocations")) &&
           baseline_write(&work->input.fabric, work->stream, &work->error);
}

struct tracing {
    struct perfetto trace;
    struct axis axis;
    struct error *error;
};

static bool trace_job(struct io_job *job, size_t number, void *context)
{
    struct tracing *tracing = context;
    bool is_read = each_job_interval(job, number, &tracing->axis, perfetto_add, &tracing->trace,
                                     tracing->error);
    perfetto_flush(&tracing->trace);
    return is_read;
}

bool convert_to_perfetto(struct conversion *work)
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
