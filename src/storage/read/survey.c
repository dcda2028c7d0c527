#include "storage/read/survey.h"

#include "base/app/alloc.h"
#include "base/os/clock.h"
#include "base/range.h"
#include "storage/read/capture.h"
#include "storage/read/gaps/bypasses.h"
#include "storage/record/books.h"
#include "store/read/stream.h"

#include <stdlib.h>

static void rank_among_busiest(struct io_survey *survey, const struct file_sums *file)
{
    size_t place = survey->busiest_count;
    while (place > 0 && survey->busiest[place - 1].sums.of[SUM_TIME] < file->sums.of[SUM_TIME])
        place--;
    if (place == BUSIEST_FILES)
        return;
    survey->busiest_count += survey->busiest_count < BUSIEST_FILES;
    memmove(&survey->busiest[place + 1], &survey->busiest[place],
            (survey->busiest_count - 1 - place) * sizeof *file);
    survey->busiest[place] = *file;
    survey->busiest[place].last_name =
        file->last_name ? pool_copy(&survey->pool, file->last_name, strlen(file->last_name)) : NULL;
    survey->busiest[place].movers = NULL;
    survey->busiest[place].name = pool_copy(&survey->pool, file->name, strlen(file->name));
    survey->busiest[place].container =
        pool_copy(&survey->pool, file->container, strlen(file->container));
}

static void take_file(const struct file_sums *file, void *context)
{
    struct io_survey *survey = context;
    survey->files_by_module[file->module->id] += was_found(&file->sums);
    survey->unobserved.mapped_files += file->sums.of[SUM_MAPPINGS] > 0;
    bool is_plain = file->module->id == MODULE_POSIX || file->module->id == MODULE_STDIO;
    if (file->is_software && is_plain) {
        sums_add(&survey->software, &file->sums);
        survey->software_count += was_found(&file->sums);
    } else {
        rank_among_busiest(survey, file);
    }
    if (file->module->traits & HAS_CONTAINER)
        file_groups_add(&survey->containers, file, 0);
    if (survey->take)
        survey->take(file, survey->context);
}

static struct time_split split_time(uint64_t whole, uint64_t io, const struct usage *usage,
                                    uint64_t queued)
{
    uint64_t cpu = usage->user_time + range_size((struct range){io, usage->system_time});
    uint64_t rest = range_size((struct range){io + cpu, whole});
    queued = min_u64(queued, rest);
    return (struct time_split){true, whole, io, cpu, rest - queued, queued};
}

uint64_t time_in_all(const struct time_split *time)
{
    return time->is_known ? time->io + time->cpu + time->waiting + time->queued
                          : max_u64(time->whole, time->io);
}

double share_of_run(const struct time_split *time, const struct sums *sums)
{
    uint64_t part = sums->of[SUM_TIME] - sums->of[SUM_PIPE_TIME];
    return (double)part / (double)max_u64(max_u64(time_in_all(time), part), 1);
}

static uint64_t time_in_queue(const struct stream *stream)
{
    uint64_t main_thread[MAIN_FIELDS];
    stream_numbers(stream, NOTE_MAIN_THREAD, main_thread, MAIN_FIELDS);
    return main_thread[MAIN_QUEUED];
}

bool process_duration(const struct process *process, uint64_t *duration)
{
    bool is_known = stream_duration(process->last, duration) && process->first->date;
    *duration += range_size((struct range){process->first->date, process->last->date});
    return is_known;
}

struct time_split process_time_split(const struct process *process, uint64_t io_time)
{
    uint64_t duration;
    struct usage usage;
    if (!process_duration(process, &duration) || !stream_usage(process->last, &usage))
        return (struct time_split){.io = io_time};
    return split_time(duration, io_time, &usage, time_in_queue(process->last));
}

/* The job's own count has the killed processes too, but only those that were waited for. */
static struct time_split job_time_split(const struct io_job *job, uint64_t io_time)
{
    const struct recording *recording = job->capture->recording;
    struct usage sums[2] = {0}, usage;
    uint64_t queued = 0;
    bool is_known = false;
    for (size_t i = 0; i < recording->stream_count; i++) {
        const struct stream *stream = &recording->streams[i];
        if (stream->job == job->capture->number &&
            (stream->is_job || stream == recording->processes[stream->process].last) &&
            stream_usage(stream, &usage)) {
            sums[stream->is_job].user_time += usage.user_time;
            sums[stream->is_job].system_time += usage.system_time;
            queued += time_in_queue(stream);
            is_known = true;
        }
    }
    bool jobs_have_more =
        sums[1].user_time + sums[1].system_time > sums[0].user_time + sums[0].system_time;
    uint64_t whole =
        (job->end_date - job->start_date) * (job->is_parallel ? (uint64_t)job->rank_count : 1);
    return is_known ? split_time(whole, io_time, &sums[jobs_have_more], queued)
                    : (struct time_split){.io = io_time};
}

static void state_gaps(struct io_job *job, const uint64_t total[SUM_FIELDS])
{
    struct messages *gaps = &job->gaps;
    if (total[SUM_APPROXIMATE])
        messages_add(
            gaps,
            "the offsets of %s are approximate: they left the offset to the kernel, while it could "
            "be moving",
            count_text(total[SUM_APPROXIMATE], "operation").text);
    if (total[SUM_UNFINISHED])
        messages_add(gaps, "%s never seen to complete, whose bytes are not counted",
                     count_text(total[SUM_UNFINISHED], "asynchronous operation").text);
    if (total[SUM_LATE])
        messages_add(
            gaps,
            "the times of %s are upper bounds: DAOS notices a completion only when it is polled",
            count_text(total[SUM_LATE], "asynchronous operation").text);
    if (total[SUM_INLINE_BYTES])
        messages_add(&job->left_out,
                     "the calls of macros such as getc and putc; their bytes (%s) are counted",
                     size_text(total[SUM_INLINE_BYTES]).text);
    if (total[SUM_MALFORMED])
        messages_add(job->damage, "%s: the counters of %s are malformed", job->source,
                     count_text(total[SUM_MALFORMED], "file").text);
}

static void add_unobserved(struct io_survey *survey, struct io_job *job, const struct sums *total)
{
    struct unobserved more = {0}, *sum = &survey->unobserved;
    if (!job->capture->has_only_trace)
        books_balance(job, &more);
    bypasses_state(job, &survey->latest, &more);
    state_gaps(job, total->of);
    survey->latest_unobserved = more;
    sum->rings += more.rings;
    sum->is_sized |= more.is_sized;
    sum->major_faults += more.major_faults;
    sum->fault_time += more.fault_time;
    for (size_t way = 0; way < DIRECTIONS; way++) {
        sum->kernel_bytes[way] += more.kernel_bytes[way];
        sum->unexplained[way] += more.unexplained[way];
    }
}

/* How many run for the whole of the job's time. */
static uint64_t side_by_side(const struct io_job *job)
{
    const struct capture *capture = job->capture;
    return capture && !capture->recording->jobs[capture->number].is_launch
               ? 1
               : (uint64_t)(job->rank_count - job->ranks_left_out);
}

static void add_time(struct time_split *sum, const struct io_job *job, struct job_summary *summary)
{
    struct time_split more = {.io = summary->total.of[SUM_TIME],
                              .whole = summary->chosen_time * side_by_side(job)};
    if (job->capture && !job->is_narrowed && !job->capture->has_only_trace)
        more = job_time_split(job, more.io);
    summary->time = more;
    *sum = (struct time_split){sum->is_known && more.is_known,
                               sum->whole + more.whole,
                               sum->io + more.io,
                               sum->cpu + more.cpu,
                               sum->waiting + more.waiting,
                               sum->queued + more.queued};
}

static void offer_rank(int64_t rank, const struct sums *sums, void *context)
{
    struct io_survey *survey = context;
    if (sums->of[SUM_TIME] <= survey->slowest_time)
        return;
    survey->slowest_rank = rank;
    survey->slowest_time = sums->of[SUM_TIME];
}

/* A rank's processes are together among the streams. */
static void find_slowest_rank(struct io_survey *survey, const struct io_job *job)
{
    const struct capture *capture = job->capture;
    struct sums sums = {0};
    survey->slowest_time = 0;
    for (size_t i = 0; capture && job->is_parallel && i < capture->stream_count; i++) {
        const struct captured_stream *stream = &capture->streams[i];
        if (i == 0 || stream->rank != stream[-1].rank)
            sums = (struct sums){0};
        if (i == 0 || stream->process != stream[-1].process)
            sums_add(&sums, &survey->latest.by_process[stream->process]);
        offer_rank(stream->rank, &sums, survey);
    }
}

static const char *kept(struct io_survey *survey, const char *text)
{
    return text ? pool_copy(&survey->pool, text, strlen(text)) : NULL;
}

static const char *kept_metadata(struct io_survey *survey, const struct io_job *job)
{
    struct bytes lines = {0};
    for (size_t i = 0; i < job->metadata_count; i++)
        bytes_format(&lines, "%s%s=%s", i ? "\n" : "", job->metadata[i].key,
                     job->metadata[i].value);
    const char *text = kept(survey, (char *)lines.data);
    bytes_free(&lines);
    return text;
}

void io_survey_begin(struct io_survey *survey, size_t job_count, file_taker *take, void *context)
{
    *survey = (struct io_survey){.time.is_known = job_count > 0,
                                 .take = take,
                                 .context = context,
                                 .summer = {job_count == 1, take_file, .context = survey}};
}

void io_survey_add(struct io_survey *survey, struct io_job *job, size_t number)
{
    free(survey->latest.by_process);
    file_summer_add(&survey->summer, job, &survey->latest);
    struct job_summary *summary = APPEND(survey->jobs, survey->job_count);
    *summary = (struct job_summary){kept(survey, job->source),
                                    kept(survey, job->command),
                                    kept(survey, job->log_version),
                                    job->user,
                                    job->id,
                                    job->rank_count,
                                    job->start_date,
                                    io_job_duration(job),
                                    survey->latest.file_count,
                                    0,
                                    job->incomplete,
                                    survey->latest.total,
                                    .number = number,
                                    .metadata = kept_metadata(survey, job),
                                    job->is_parallel,
                                    job->is_narrowed ? job->chosen_time : io_job_duration(job)};
    uint64_t calls = 0;
    for (size_t id = 0; id < MAX_MODULES; id++) {
        summary->modules |= (uint64_t)(job->entries[id].count > 0) << id;
        sums_add(&survey->by_module[id], &survey->latest.by_module[id]);
        calls += survey->latest.by_module[id].of[SUM_CALLS];
    }
    sums_add(&survey->total, &summary->total);
    survey->modules |= summary->modules;
    survey->file_count = survey->summer.file_count;
    survey->op_count += job->is_narrowed ? min_u64(calls, job->op_count) : job->op_count;
    survey->traced_count +=
        job->is_narrowed ? min_u64(calls, job->traced_count) : job->traced_count;
    add_time(&survey->time, job, summary);
    survey->duration += summary->chosen_time;
    survey->is_added_up |= job->rank_count - job->ranks_left_out > 1 || job->has_threads ||
                           summary->time.io > summary->chosen_time;
    find_slowest_rank(survey, job);
    survey->latest_unobserved = (struct unobserved){0};
    if (job->capture)
        add_unobserved(survey, job, &summary->total);
    for (const struct hint *hint = job->hints; hint && hint < job->hints + job->hint_count; hint++)
        if (*hint->given && survey->hints.kept < MESSAGES_KEPT)
            messages_add(&survey->hints, "%s=%s%s%s%s", hint->key, hint->given,
                         strcmp(hint->given, hint->used) == 0 ? ""
                         : *hint->used                        ? " (became "
                                                              : " (not used",
                         strcmp(hint->given, hint->used) == 0 ? "" : hint->used,
                         strcmp(hint->given, hint->used) == 0 ? "" : ")");
}

static void add_latency(const struct traced_op *traced, void *latencies)
{
    if (traced->stream)
        latencies_fold(latencies, traced->op.api, &traced->op, 1);
    else if (traced->module->id == MODULE_POSIX)
        latencies_add(latencies, traced->op.kind, traced->op.end - traced->op.start);
}

void io_survey_add_latencies(struct io_survey *survey, struct io_job *job)
{
    struct error error;
    for (size_t way = 0; job->latencies && way < DIRECTIONS; way++)
        for (size_t bin = 0; bin < LATENCY_BINS; bin++)
            survey->latencies.counts[way][bin] += job->latencies->counts[way][bin];
    if (!job->latencies && !each_op(job, add_latency, &survey->latencies, &error))
        messages_add(job->damage, "%s", error.text);
}

static int by_most_time(const void *a, const void *b)
{
    uint64_t first = (*(struct file_sums *const *)a)->sums.of[SUM_TIME],
             second = (*(struct file_sums *const *)b)->sums.of[SUM_TIME];
    return (first < second) - (first > second);
}

void io_survey_end(struct io_survey *survey)
{
    file_summer_end(&survey->summer);
    if (survey->containers.count)
        qsort(survey->containers.items, survey->containers.count, sizeof(void *), by_most_time);
}

void io_survey_free(struct io_survey *survey)
{
    free(survey->latest.by_process);
    free(survey->jobs);
    messages_free(&survey->hints);
    file_groups_free(&survey->containers);
    pool_free(&survey->pool);
}
