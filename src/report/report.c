#include "report/report.h"

#include "formats/darshan/log.h"
#include "formats/json.h"
#include "report/fabric.h"
#include "report/frames.h"

static void survey_job(struct io_job *job, size_t number, void *context)
{
    struct report *report = context;
    page_tables_add_job(&report->tables, job, number, call_tree_add_job(&report->calls, job));
    messages_add_all(&report->storage_gaps, &job->gaps);
}

static void survey_file(const struct file_sums *file, void *report)
{
    file_table_add(&((struct report *)report)->files, file);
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

static bool add_job(struct io_job *job, size_t number, void *context)
{
    struct report *report = context;
    module_views_add(&report->modules, job);
    heat_grids_add_job(&report->heat, job, number);
    file_table_add_job(&report->files, job);
    links_add_job(&report->links, &report->files, job, number);
    return each_job_interval(job, number, &report->axis, take_interval, report, &report->error);
}

bool report_gather(struct report *report, struct input *input, struct range window,
                   struct error *error)
{
    *report = (struct report){input, .window = window};
    page_tables_begin(&report->tables, input);
    file_table_begin(&report->files, window);
    input_survey_storage(
        input, &(struct storage_visitor){survey_job, survey_file, report, .needs_findings = true});
    file_table_choose(&report->files);
    links_begin(&report->links, &input->storage_findings);
    axis_make(&report->axis, &input->storage);
    tracks_begin(&report->tracks, &report->axis, window);
    heat_grids_begin(&report->heat, &report->axis);
    return input_revisit_jobs(input, add_job, report) || fail(error, "%s", report->error.text);
}

static void write_incomplete(uint64_t modules)
{
    char scratch[16];
    json_begin_array("incomplete");
    for (unsigned id = 0; id < MAX_MODULES; id++)
        if (modules >> id & 1)
            json_text(NULL, log_module_name(id, scratch));
    json_end_array();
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
        json_flag("is_log", job->log_version);
        json_flag("is_parallel", job->is_parallel);
        write_incomplete(job->incomplete);
        json_count("files", job->file_count);
        for (size_t field = 0; field < NAMED_SUMS; field++)
            json_count(sum_names[field], job->total.of[field]);
        json_end_object();
    }
    json_end_array();
}

static void write_timeline(struct report *report)
{
    struct input *input = report->input;
    for (size_t i = 0; i < input->accel.process_count; i++)
        each_accel_interval(&input->recording, &input->accel.processes[i], &report->axis,
                            take_interval, report);
    tracks_write(&report->tracks, "timeline");
}

static void write_tables(struct report *report, const struct filter *filter)
{
    file_table_write(&report->files, "files");
    links_write_uses(&report->links);
    call_tree_write(&report->calls, "calls");
    page_tables_write(&report->tables, filter);
}

static void write_rest(struct report *report, const struct filter *filter)
{
    const struct input *input = report->input;
    const struct axis *axis = &report->axis;
    json_begin_object("counts");
    json_count("intervals", report->tracks.interval_count);
    json_count("files", report->files.rows.offered);
    json_count("datasets", report->tables.rows[TABLE_DATASETS].offered);
    json_count("sites", report->tables.rows[TABLE_SITES].offered);
    json_end_object();
    json_begin_object("axis");
    json_flag("is_calendar", axis->is_calendar);
    json_count("length_ns", axis->length);
    json_count("ranks", axis->rank_count);
    json_count_if("from_ns", report->window.start > 0, report->window.start);
    json_count_if("to_ns", report->window.end < UINT64_MAX, report->window.end);
    json_end_object();
    write_jobs(axis, &input->storage);
    json_messages("storage_gaps", &report->storage_gaps);
    module_views_write(&report->modules);
    heat_grids_write(&report->heat, "heat");
    links_write_evidence(&report->links);
    frames_write(&input->accel, &input->fabric, axis, report->window);
    fabric_write(&input->fabric, filter);
}

void report_write(struct report *report, struct page *page, const struct filter *filter)
{
    json_begin_object(NULL);
    write_timeline(report);
    json_end_object();
    page_next_part(page);
    json_begin_object(NULL);
    write_tables(report, filter);
    json_end_object();
    page_next_part(page);
    json_begin_object(NULL);
    write_rest(report, filter);
}

void report_free(struct report *report)
{
    messages_free(&report->storage_gaps);
    page_tables_free(&report->tables);
    call_tree_free(&report->calls);
    links_free(&report->links);
    file_table_free(&report->files);
    tracks_free(&report->tracks);
    heat_grids_free(&report->heat);
    module_views_free(&report->modules);
    axis_free(&report->axis);
}
