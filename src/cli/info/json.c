#include "cli/info/json.h"

#include "cli/info/info.h"
#include "formats/json.h"
#include "launch/process/origin.h"
#include "launch/read/launch_state.h"
#include "store/format/note_keys.h"
#include "store/read/stream.h"

static void print_known(const char *key, const char *text)
{
    json_text(key, text && *text ? text : NULL);
}

static void print_command(const struct stream *stream)
{
    json_begin_array("command");
    for (size_t i = 0; i < stream->note_count; i++)
        if (strcmp(stream->notes[i].key, NOTE_ARGUMENT) == 0)
            json_text(NULL, stream->notes[i].text);
    json_end_array();
}

static void print_launch(const struct recording *recording, const struct job_summary *summary)
{
    static const char *const keys[RANK_STATES] = {[RANK_MISSING] = "missing_ranks",
                                                  [RANK_UNFINISHED] = "unfinished_ranks",
                                                  [RANK_ABORTED] = "aborted_ranks"};
    const struct recorded_job *job = &recording->jobs[summary->number];
    json_begin_object(NULL);
    print_command(job->main_stream);
    json_count_if("date_ns", summary->start_date, summary->start_date);
    json_count("duration_ns", summary->duration);
    print_known("scheduler_id", stream_note(job->main_stream, NOTE_JOB_ID));
    print_known("mpi", stream_note(job->main_stream, NOTE_MPI));
    json_count("ranks", job->rank_count);
    json_count("nodes", job->node_count);
    json_count_if("clock_error_ns", job->node_count == 1 || !job->lacks_clock_error,
                  job->node_count > 1 ? job->clock_error : 0);
    struct launch_state state;
    launch_state_find(&state, recording, summary->number);
    for (size_t i = 0; i < RANK_STATES; i++) {
        if (!keys[i])
            continue;
        json_begin_array(keys[i]);
        for (size_t k = 0; k < state.ranks[i].range_count; k++)
            json_counts(
                NULL,
                (uint64_t[]){state.ranks[i].ranges[k].start, state.ranks[i].ranges[k].end - 1}, 2);
        json_end_array();
    }
    launch_state_free(&state);
    json_end_object();
}

static void print_stream(const struct stream *stream)
{
    static const char *const endings[] = {[ENDING_UNSEEN] = "died",
                                          [ENDING_EXIT] = "exit",
                                          [ENDING_SIGNAL] = "signal",
                                          [ENDING_EXEC] = "exec",
                                          [ENDING_GATHERED] = "finalize"};
    const struct ending *ending = &stream->ending;
    json_begin_object(NULL);
    print_command(stream);
    if (stream->is_in_launch)
        json_count("rank", stream->rank);
    print_known("host", stream_note(stream, NOTE_HOST));
    json_count_if("pid", stream_note(stream, NOTE_PID), stream_number(stream, NOTE_PID));
    json_count_if("parent", stream_note(stream, NOTE_PARENT), stream_number(stream, NOTE_PARENT));
    json_count_if("date_ns", stream->date, stream->date);
    uint64_t time;
    bool is_timed = stream_duration(stream, &time);
    json_count_if("duration_ns", is_timed, time);
    json_text("ending",
              stream->has_ending && ending->kind <= ENDING_GATHERED ? endings[ending->kind] : NULL);
    json_count_if("status", ending->kind == ENDING_EXIT || ending->kind == ENDING_SIGNAL,
                  ending->status);
    json_end_object();
}

static void print_logged_job(const struct job_summary *job)
{
    json_begin_object(NULL);
    json_begin_array("command");
    json_text(NULL, job->command);
    json_end_array();
    json_count_if("date_ns", job->start_date, job->start_date);
    json_count("duration_ns", job->duration);
    json_count("job_id", (uint64_t)job->id);
    json_count("user", (uint64_t)job->user);
    json_count("processes", (uint64_t)job->rank_count);
    json_text("darshan_format", job->log_version);
    json_text("metadata", job->metadata);
    json_end_object();
}

static void print_streams(const char *key, const struct input *input, bool are_jobs)
{
    const struct recording *recording = &input->recording;
    json_begin_array(key);
    for (size_t i = 0; i < recording->stream_count; i++)
        if (recording->streams[i].is_job == are_jobs && recording->streams[i].job != NO_JOB &&
            !(are_jobs && recording->streams[i].is_in_launch))
            print_stream(&recording->streams[i]);
    for (size_t i = 0; are_jobs && i < recording->job_count; i++)
        if (recording->jobs[i].is_launch)
            print_launch(recording, &input->storage.jobs[i]);
    for (size_t i = 0; are_jobs && i < input->storage.job_count; i++)
        if (input->storage.jobs[i].log_version)
            print_logged_job(&input->storage.jobs[i]);
    json_end_array();
}

static void print_inventory(const struct inventory *inventory)
{
    json_begin_array("devices");
    for (size_t i = 0; i < inventory->device_count; i++) {
        const struct device_entry *device = &inventory->devices[i];
        json_begin_object(NULL);
        print_known("name", device->name);
        print_known("address", device->address);
        print_known("xrt", device->xrt_version);
        print_known("driver", device->driver);
        print_known("firmware", device->firmware);
        json_flag("software", device->is_software);
        json_end_object();
    }
    json_end_array();
    json_begin_array("images");
    for (size_t i = 0; i < inventory->image_count; i++) {
        json_begin_object(NULL);
        json_text("kind", inventory->images[i].is_elf ? "elf" : "xclbin");
        json_count("bytes", inventory->images[i].size);
        json_end_object();
    }
    json_end_array();
    json_begin_array("contexts");
    for (size_t i = 0; i < inventory->context_count; i++) {
        json_begin_object(NULL);
        json_text("flow", inventory->contexts[i].flow);
        json_text("access", inventory->contexts[i].access);
        print_known("config", inventory->contexts[i].config);
        json_end_object();
    }
    json_end_array();
}

static void print_traffic(const char *key, bool is_known, const struct traffic *traffic)
{
    json_begin_object(key);
    json_count_if("count", is_known, traffic->count);
    json_count_if("bytes", is_known, traffic->bytes);
    json_count_if("time_ns", is_known, traffic->time);
    json_end_object();
}

void info_print_spread_json(const struct frame_group *group)
{
    json_count("timed_frames", group->timed_frames);
    json_count_if("min_ns", group->timed_frames, group->min_time);
    json_count_if("max_ns", group->timed_frames, group->max_time);
    json_count_if("p50_ns", group->timed_frames, quantiles_at(&group->times, 50));
    json_count_if("p90_ns", group->timed_frames, quantiles_at(&group->times, 90));
    json_count_if("p99_ns", group->timed_frames, quantiles_at(&group->times, 99));
    json_flag("percentiles_are_rounded", group->times.is_rounded);
}

void info_print_design_json(const struct inventory *inventory, const struct kernel_design *design)
{
    uint64_t image;
    bool has_image = inventory_number_of(inventory, design->image, &image);
    json_count_if("image", has_image, image);
    print_known("instructions", instructions_text(inventory, design).text);
}

void info_print_kernel_json(const struct inventory *inventory, const struct frame_group *group)
{
    json_text("kernel", group->label);
    json_text("title", group->title);
    info_print_design_json(inventory, group->designs.count == 1 ? group->designs.first
                                                                : &(struct kernel_design){0});
}

static void print_group(const struct inventory *inventory, const struct frame_group *group)
{
    json_begin_object(NULL);
    info_print_kernel_json(inventory, group);
    json_count("frames", group->frames);
    json_count_if("total_ns", group->timed_frames, group->total_time);
    json_count_if("mean_ns", group->timed_frames, mean_time(group));
    info_print_spread_json(group);
    json_end_object();
}

static void print_flights(const struct accel_survey *survey)
{
    json_count("frames_in_flight", survey->flight_count);
    json_begin_array("in_flight");
    for (const struct flight_entry *entry = survey->flights;
         entry < survey->flights + survey->flights_listed; entry++) {
        json_begin_object(NULL);
        json_count("frame", entry->frame);
        json_count("thread", entry->thread);
        json_text("state", entry->state);
        json_text("kernel", entry->label);
        json_text("buffers", entry->buffers);
        json_end_object();
    }
    json_end_array();
}

static void print_accelerator(const struct accel_survey *survey)
{
    bool has_times = survey->has_times || survey->frames == 0;
    json_begin_object("accelerator");
    print_inventory(&survey->inventory);
    json_count("frames", survey->frames);
    json_count("runs", survey->runs);
    json_count("threads", survey->threads);
    json_count("verifiable_frames", survey->verifiable_frames);
    json_count_if("in_flight_ns", has_times, survey->activity.flight_time);
    json_count("waits", survey->waits.count);
    json_count_if("wait_ns", has_times, survey->waits.time);
    json_count("buffers", survey->buffers.count);
    json_count("buffer_bytes", survey->buffers.bytes);
    print_traffic("uploads", has_times, &survey->uploads);
    print_traffic("downloads", has_times, &survey->downloads);
    print_traffic("copies", has_times, &survey->copies);
    print_traffic("unchanged_uploads", !survey->lacks_contents, &survey->unchanged);
    json_count_if("idle_gaps", has_times, survey->activity.idle.count);
    json_count_if("idle_ns", has_times, survey->activity.idle.time);
    json_begin_array("longest_gaps");
    for (size_t i = 0; i < LONGEST_GAPS && survey->activity.longest_gaps[i].time; i++) {
        json_begin_object(NULL);
        json_count("time_ns", survey->activity.longest_gaps[i].time);
        json_count("next_frame", survey->activity.longest_gaps[i].next_frame);
        json_end_object();
    }
    json_end_array();
    print_flights(survey);
    json_begin_array("kernels");
    for (size_t i = 0; i < survey->group_count; i++)
        print_group(&survey->inventory, survey->groups[i]);
    json_end_array();
    json_end_object();
}

static void print_findings(struct input *input)
{
    struct findings findings = input_findings(input);
    json_begin_array("findings");
    for (size_t i = 0; i < findings.count; i++) {
        json_begin_object(NULL);
        json_text("id", findings.items[i].id);
        json_count("count", findings.items[i].count);
        json_text("text", findings.items[i].text);
        json_text("advice", findings.items[i].advice);
        json_text("layer", findings.items[i].layer);
        json_text("subject", findings.items[i].subject);
        json_text("site", findings.items[i].site);
        json_count_if("cost", findings.items[i].cost, findings.items[i].cost);
        json_real_if("share", findings.items[i].cost, findings.items[i].share);
        json_end_object();
    }
    json_end_array();
    findings_free(&findings);
}

void info_print_json(const char *key, struct input *input)
{
    json_begin_object(key);
    json_begin_array("files");
    for (size_t i = 0; i < input->path_count; i++)
        json_text(NULL, input->paths[i]);
    json_end_array();
    json_count("bytes", input->size);
    print_streams("jobs", input, true);
    print_streams("processes", input, false);
    info_print_storage_json(&input->storage);
    print_accelerator(&input->accel);
    info_print_fabric_json(&input->fabric);
    print_findings(input);
    input_print_flaws(input, FORMAT_JSON);
    json_end_object();
}
