#include "base/app/alloc.h"
#include "cli/info/info.h"
#include "launch/process/origin.h"
#include "launch/read/outcome.h"
#include "store/format/note_keys.h"
#include "store/read/stream.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    LISTED = 8, /* longer lists are cut, to keep to one screen; JSON has them whole */
    LONGEST_COMMAND = 160,
    FULL_FINDINGS = 4, /* of those with a cost */
};

static void print_remainder(size_t count)
{
    if (count > LISTED)
        print_line("", "and %zu more", count - LISTED);
}

static const char *known(const char *text)
{
    return text && *text ? text : "unknown";
}

static void print_command_line(const char *command)
{
    size_t length = strlen(command), shown = min_u64(length, LONGEST_COMMAND);
    while (shown < length && (command[shown] & 0xc0) == 0x80) /* amid a character */
        shown++;
    print_line("Command", "%.*s%s", (int)shown, command, shown < length ? "..." : "");
}

static void print_command(const struct stream *stream)
{
    char *command = stream_command(stream);
    uint64_t time;
    bool is_timed = stream_duration(stream, &time);
    print_command_line(known(command));
    print_line("", "%s on %s; %s%s%s", date_text(stream->date).text,
               known(stream_note(stream, NOTE_HOST)), stream_ending_text(stream).text,
               !is_timed                              ? ""
               : stream->ending.kind == ENDING_UNSEEN ? " after at least "
                                                      : " after ",
               is_timed ? duration_text(time).text : "");
    free(command);
}

static void print_launch(const struct recorded_job *job, const struct job_summary *summary)
{
    char *command = stream_command(job->main_stream);
    const char *id = stream_note(job->main_stream, NOTE_JOB_ID),
               *mpi = stream_note(job->main_stream, NOTE_MPI);
    print_command_line(known(command));
    print_line("", "%s%s%s; %s%s%s on %s for %s", date_text(summary->start_date).text,
               id ? "; job " : "", id ? id : "", count_text(job->rank_count, "rank").text,
               mpi ? " of " : "", mpi ? mpi : "", count_text(job->node_count, "node").text,
               duration_text(summary->duration).text);
    if (job->node_count > 1 && !job->lacks_clock_error)
        print_line("", "the nodes' clocks are aligned to within %s",
                   duration_text(job->clock_error).text);
    free(command);
}

static void print_logged_job(const struct job_summary *job)
{
    print_command_line(known(job->command));
    print_line("", "%s; job %" PRId64 " of user %" PRId64 "; %s for %s; Darshan format %s",
               date_text(job->start_date).text, job->id, job->user,
               count_text((uint64_t)job->rank_count, "process").text,
               duration_text(job->duration).text, job->log_version);
}

static void print_simulation(const struct stream *stream)
{
    char *command = stream_command(stream);
    print_command_line(command);
    print_line("", "%s", date_text(stream->date).text);
    free(command);
}

static void print_jobs(const struct input *input)
{
    const struct recording *recording = &input->recording;
    size_t count = 0;
    for (; count < recording->job_count; count++)
        if (count < LISTED && recording->jobs[count].is_launch)
            print_launch(&recording->jobs[count], &input->storage.jobs[count]);
        else if (count < LISTED)
            print_command(recording->jobs[count].main_stream);
    for (size_t i = 0; i < input->storage.job_count; i++)
        if (input->storage.jobs[i].log_version && count++ < LISTED)
            print_logged_job(&input->storage.jobs[i]);
    for (size_t i = 0; i < recording->stream_count; i++)
        if (recording->streams[i].is_trace && stream_note(&recording->streams[i], NOTE_ARGUMENT) &&
            count++ < LISTED)
            print_simulation(&recording->streams[i]);
    print_remainder(count);
}

static void print_what_ran(const struct input *input)
{
    const struct recording *recording = &input->recording;
    print_jobs(input);
    size_t processes = recording->process_count, troubled = 0;
    uint64_t ranks = processes;
    for (size_t i = recording->job_count; i < input->storage.job_count; i++)
        ranks += (uint64_t)input->storage.jobs[i].rank_count;
    print_line(recording->path_count > (input->imports != NULL) ? "Recording"
               : input->accel.process_count                     ? "Capture"
               : input->imports                                 ? "Trace"
                                                                : "Log",
               "%s in %s%s%s", size_text(input->size).text,
               input->path_count == 1 ? input->paths[0]
                                      : count_text(input->path_count, "file").text,
               input_job_count(input) ? "; " : "",
               input_job_count(input) ? count_text(ranks, "process").text : "");
    for (size_t i = 0; processes > 1 && i < recording->stream_count; i++) {
        const struct stream *stream = &recording->streams[i];
        if (!stream->is_job && !stream_ended_well(stream) && troubled++ < LISTED)
            print_line("", "%s: %s", stream_name(stream).text, stream_ending_text(stream).text);
    }
    print_remainder(troubled);
}

static void print_inventory(const struct inventory *inventory)
{
    for (size_t i = 0; i < min_u64(inventory->device_count, LISTED); i++) {
        const struct device_entry *device = &inventory->devices[i];
        print_line("Device", "%s; XRT %s, driver %s, firmware %s", known(device->name),
                   known(device->xrt_version), known(device->driver), known(device->firmware));
    }
    print_remainder(inventory->device_count);
    for (size_t i = 0; i < min_u64(inventory->image_count, LISTED); i++)
        print_line(i ? "" : "Images", "%zu: %s, %s", i,
                   inventory->images[i].is_elf ? "ELF" : "xclbin",
                   size_text(inventory->images[i].size).text);
    print_remainder(inventory->image_count);
    for (size_t i = 0; i < min_u64(inventory->context_count, LISTED); i++) {
        const struct context_entry *context = &inventory->contexts[i];
        print_line(i ? "" : "Contexts", "%s flow, %s%s%s", context->flow, context->access,
                   *context->config ? ", " : "", context->config);
    }
    print_remainder(inventory->context_count);
}

static void print_traffic(const char *heading, const struct traffic *traffic)
{
    if (traffic->count)
        print_line(heading, "%s in %s, taking %s", size_text(traffic->bytes).text,
                   count_text(traffic->count, "call").text, duration_text(traffic->time).text);
}

static struct cell time_cell(const struct frame_group *group, const struct short_text *time)
{
    return text_cell(group->timed_frames ? time->text : NULL);
}

static void print_groups(const struct accel_survey *survey)
{
    static const struct column columns[] = {{"frames", NUMBERS}, {"total", NUMBERS},
                                            {"mean", NUMBERS},   {"min", NUMBERS},
                                            {"max", NUMBERS},    {"kernel", TEXTS}};
    struct table table = {FORMAT_TEXT, columns, COUNT_OF(columns), .indent = SUMMARY_INDENT};
    table_begin(&table);
    for (size_t i = 0; i < min_u64(survey->group_count, LISTED); i++) {
        const struct frame_group *group = survey->groups[i];
        struct short_text times[] = {
            duration_text(group->total_time), duration_text(mean_time(group)),
            duration_text(group->min_time), duration_text(group->max_time)};
        table_print_row(&table,
                        (struct cell[]){count_cell(group->frames), time_cell(group, &times[0]),
                                        time_cell(group, &times[1]), time_cell(group, &times[2]),
                                        time_cell(group, &times[3]), text_cell(group->title)});
    }
    table_end(&table);
    print_remainder(survey->group_count);
}

static void print_flights(const struct accel_survey *survey)
{
    static const struct column columns[] = {{"frame", NUMBERS},
                                            {"thread", NUMBERS},
                                            {"state", TEXTS},
                                            {"kernel", TEXTS},
                                            {"buffers", TEXTS}};
    print_line("In flight", "%s %s; `weft extract --frame N --arg K` gives their buffers",
               count_text(survey->flight_count, "frame").text,
               survey->incidents.of[FAILED_FRAME].count ? "at the first failure" : "at the end");
    struct table table = {FORMAT_TEXT, columns, COUNT_OF(columns), .indent = SUMMARY_INDENT};
    table_begin(&table);
    for (const struct flight_entry *entry = survey->flights;
         entry < survey->flights + min_u64(survey->flights_listed, LISTED); entry++)
        table_print_row(&table, (struct cell[]){count_cell(entry->frame), count_cell(entry->thread),
                                                text_cell(entry->state), text_cell(entry->label),
                                                text_cell(entry->buffers)});
    table_end(&table);
    print_remainder(survey->flight_count);
}

static void print_accelerator(const struct accel_survey *survey)
{
    print_inventory(&survey->inventory);
    print_line("Buffers", "%" PRIu64 ", of %s in all", survey->buffers.count,
               size_text(survey->buffers.bytes).text);
    print_traffic("Uploads", &survey->uploads);
    if (survey->unchanged.count)
        print_line("", "%s of them unchanged since their last upload",
                   size_text(survey->unchanged.bytes).text);
    print_traffic("Downloads", &survey->downloads);
    print_traffic("Copies", &survey->copies);
    if (survey->frames == 0) {
        print_line("Frames", "none");
        return;
    }
    print_line("Frames", "%" PRIu64 ", of %s on %s; a replay can verify %" PRIu64, survey->frames,
               count_text(survey->runs, "run").text, count_text(survey->threads, "thread").text,
               survey->verifiable_frames);
    if (survey->has_times)
        print_line("", "in flight for %s, idle between for %s; %s took %s",
                   duration_text(survey->activity.flight_time).text,
                   duration_text(survey->activity.idle.time).text,
                   count_text(survey->waits.count, "wait").text,
                   duration_text(survey->waits.time).text);
    print_groups(survey);
    if (survey->flight_count)
        print_flights(survey);
}

static void print_findings(const struct findings *findings)
{
    size_t costly = 0;
    for (const struct finding *finding = findings->items;
         finding < findings->items + findings->count; finding++) {
        costly += finding->cost > 0;
        if (costly > FULL_FINDINGS) {
            print_line(costly == FULL_FINDINGS + 1 ? "Also" : "", "%s: %s", finding->id,
                       finding_stake(finding).text);
            continue;
        }
        print_line("Finding", "%s", finding->text);
        if (finding->site)
            print_line("", "At %s", finding->site);
        if (finding->cost)
            print_line("", "At stake: %s.", finding_stake(finding).text);
        print_line("", "%s", finding->advice);
    }
}

void info_print_text(struct input *input, const struct phase_summary *phases)
{
    print_what_ran(input);
    putchar('\n');
    if (input_job_count(input) || !(input->fabric.run_count || input->accel.process_count)) {
        info_print_storage_text(&input->storage, phases);
        putchar('\n');
    }
    if (input->accel.process_count)
        print_accelerator(&input->accel);
    else if (input->recording.job_count)
        print_line("Frames", "none: no XRT calls were recorded");
    if (input->recording.job_count || input->accel.process_count)
        putchar('\n');
    if (input->fabric.run_count) {
        info_print_fabric_text(&input->fabric);
        putchar('\n');
    }

    struct findings findings = input_findings(input);
    print_findings(&findings);
    if (findings.count == 0)
        print_line("Findings", "none");
    findings_free(&findings);
    input_print_flaws(input, FORMAT_TEXT);
    if (input->gaps.count + input->recording.damage.count == 0)
        print_line("Gaps", "none");
}
