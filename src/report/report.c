#include "report/report.h"

#include "formats/json.h"
#include "report/fabric.h"
#include "report/frames.h"

void report_begin(struct report *report, struct range window)
{
    *report = (struct report){.window = window};
    file_table_begin(&report->files, window);
}

void report_after_survey(struct report *report, const struct io_survey *survey)
{
    file_table_choose(&report->files);
    axis_make(&report->axis, survey);
    tracks_begin(&report->tracks, &report->axis, report->window);
    heat_grids_begin(&report->heat, &report->axis);
}

static void take_interval(const struct interval *interval, void *context)
{
    struct report *report = context;
    tracks_add(&report->tracks, interval);
    if (!interval->op)
        return;
    heat_grids_add_op(&report->heat, interval);
    file_table_add_op(&report->files, interval);
}

bool report_add_job(struct report *report, struct io_job *job, size_t number, struct error *error)
{
    module_views_add(&report->modules, job);
    heat_grids_add_job(&report->heat, job, number);
    file_table_add_job(&report->files);
    return each_job_interval(job, number, &report->axis, take_interval, report, error);
}

static void write_jobs(const struct axis *axis, const struct io_survey *storage)
{
    json_begin_array("jobs");
    for (size_t i = 0; i < storage->job_count; i++) {
        const struct job_summary *job = &storage->jobs[i];
        json_begin_object(NULL);
        json_count("job", job->number);
        json_text("source", job->source);
        json_text("command", job->command);
        json_count("date_ns", job->start_date);
        json_count("start_ns", axis->jobs[job->number].start);
        json_count("duration_ns", job->duration);
        json_count("first_rank", axis->jobs[job->number].first_rank);
        json_integer("processes", job->rank_count);
        json_count("files", job->file_count);
        for (size_t field = 0; field < NAMED_SUMS; field++)
            json_count(sum_names[field], job->total.of[field]);
        json_end_object();
    }
    json_end_array();
}

void report_write(struct report *report, const struct io_survey *storage,
                  const struct accel_survey *accel, const struct fabric_survey *fabric,
                  const struct filter *filter)
{
    const struct axis *axis = &report->axis;
    for (size_t i = 0; i < accel->process_count; i++)
        each_accel_interval(fabric->recording, &accel->processes[i], axis, take_interval, report);
    json_begin_object("axis");
    json_flag("is_calendar", axis->is_calendar);
    json_count("length_ns", axis->length);
    json_count("ranks", axis->rank_count);
    json_count_if("from_ns", report->window.start > 0, report->window.start);
    json_count_if("to_ns", report->window.end < UINT64_MAX, report->window.end);
    json_end_object();
    write_jobs(axis, storage);
    tracks_write(&report->tracks, "timeline");
    module_views_write(&report->modules);
    heat_grids_write(&report->heat, "heat");
    file_table_write(&report->files, "files");
    frames_write(accel, fabric, axis, report->window);
    fabric_write(fabric, filter);
}

void report_free(struct report *report)
{
    file_table_free(&report->files);
    tracks_free(&report->tracks);
    heat_grids_free(&report->heat);
    module_views_free(&report->modules);
    axis_free(&report->axis);
}
