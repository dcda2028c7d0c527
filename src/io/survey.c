#include "io/survey.h"

#include "base/alloc.h"
#include "base/range.h"
#include "io/capture.h"

#include <inttypes.h>
#include <stdlib.h>

struct surveying {
    struct io_survey *survey;
    bool *is_counted; /* for each file */
    const struct job_file *ring, *first_mapped;
};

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
}

static void take_file(const struct file_sums *file, void *context)
{
    struct surveying *work = context;
    struct io_survey *survey = work->survey;
    sums_add(&survey->total, &file->sums);
    sums_add(&survey->by_module[file->module->id], &file->sums);
    if (file->file->name[0] == '<' && strcmp(file->file->name, RING_NAME) == 0) {
        work->ring = file->file;
        survey->unobserved.rings += file->sums.of[SUM_OPENS];
    }
    if (file->sums.of[SUM_MAPPINGS] && survey->unobserved.mapped_files++ == 0)
        work->first_mapped = file->file;
    /* A name that was only looked for is no file. */
    if (file->sums.of[SUM_FAILURES] < file->sums.of[SUM_CALLS] || file->sums.of[SUM_INLINE_BYTES]) {
        survey->files_by_module[file->module->id]++;
        survey->file_count += !work->is_counted[file->file->position];
        work->is_counted[file->file->position] = true;
    }
    rank_among_busiest(survey, file);
}

static struct time_split split_time(uint64_t whole, uint64_t io, const struct usage *usage)
{
    uint64_t cpu = usage->user_time + range_size((struct range){io, usage->system_time});
    return (struct time_split){true, whole, io, cpu, range_size((struct range){io + cpu, whole})};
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
    return split_time(duration, io_time, &usage);
}

/* The job's own count has the killed processes too, but only those that were waited for. */
static struct time_split job_time_split(const struct io_job *job, uint64_t io_time)
{
    const struct recording *recording = job->capture->recording;
    struct usage sums[2] = {0}, usage;
    bool is_known = false;
    for (size_t i = 0; i < recording->stream_count; i++) {
        const struct stream *stream = &recording->streams[i];
        if ((stream->is_job || stream == recording->processes[stream->process].last) &&
            stream_usage(stream, &usage)) {
            sums[stream->is_job].user_time += usage.user_time;
            sums[stream->is_job].system_time += usage.system_time;
            is_known = true;
        }
    }
    bool jobs_have_more =
        sums[1].user_time + sums[1].system_time > sums[0].user_time + sums[0].system_time;
    return is_known ? split_time(job->end_date - job->start_date, io_time, &sums[jobs_have_more])
                    : (struct time_split){.io = io_time};
}

static void size_unobserved(struct io_survey *survey, const struct io_job *job,
                            const struct job_file *ring)
{
    const struct recording *recording = job->capture->recording;
    struct unobserved *unobserved = &survey->unobserved;
    bool *has_ring = xcalloc(recording->process_count, sizeof *has_ring);
    uint64_t *own_bytes = xcalloc(recording->process_count, sizeof *own_bytes);
    const struct entries *entries = &job->entries[MODULE_POSIX];
    for (size_t i = 0; ring && i < entries->count; i++)
        has_ring[entries->items[i].rank] |= entries->items[i].file == ring;
    for (size_t i = 0; i < recording->stream_count; i++)
        for (size_t k = 0; !recording->streams[i].is_job && k < recording->streams[i].chunk_count;
             k++)
            own_bytes[recording->streams[i].process] +=
                chunk_size(&recording->streams[i].chunks[k].header);

    for (size_t rank = 0; rank < recording->process_count; rank++) {
        const uint64_t *sums = survey->by_rank[rank].of;
        struct usage usage;
        if ((!has_ring[rank] && !sums[SUM_MAPPINGS]) ||
            !stream_usage(recording->processes[rank].last, &usage))
            continue;
        unobserved->is_sized = true;
        unobserved->kernel_bytes[OP_READ] += usage.bytes_read;
        unobserved->kernel_bytes[OP_WRITE] += usage.bytes_written;
        unobserved->unexplained[OP_READ] +=
            range_size((struct range){sums[SUM_BYTES + OP_READ], usage.bytes_read});
        unobserved->unexplained[OP_WRITE] += range_size(
            (struct range){sums[SUM_BYTES + OP_WRITE] + own_bytes[rank], usage.bytes_written});
    }
    free(has_ring);
    free(own_bytes);
}

static void state_gaps(const struct surveying *work, struct messages *gaps)
{
    const uint64_t *total = work->survey->total.of;
    const struct unobserved *unobserved = &work->survey->unobserved;
    if (work->first_mapped)
        messages_add(gaps,
                     "bytes that move through mmap cannot be observed: %s mapped, of %s (%s%s)",
                     size_text(total[SUM_MAPPED_BYTES]).text,
                     count_text(unobserved->mapped_files, "file").text, work->first_mapped->name,
                     unobserved->mapped_files > 1 ? ", ..." : "");
    if (unobserved->rings)
        messages_add(gaps, "bytes that move through io_uring cannot be observed: %s set up",
                     count_text(unobserved->rings, "ring").text);
    if (unobserved->is_sized)
        messages_add(gaps,
                     "for those processes the kernel counts %s read from storage and %s written, "
                     "beyond their recorded calls; it does not count reads from its cache",
                     size_text(unobserved->unexplained[OP_READ]).text,
                     size_text(unobserved->unexplained[OP_WRITE]).text);
    if (total[SUM_APPROXIMATE])
        messages_add(
            gaps,
            "the offsets of %s are approximate: others were moving the same offset, or appending",
            count_text(total[SUM_APPROXIMATE], "operation").text);
    if (total[SUM_UNFINISHED])
        messages_add(gaps, "%s never seen to complete, whose bytes are not counted",
                     count_text(total[SUM_UNFINISHED], "asynchronous operation").text);
}

void io_survey(struct io_survey *survey, struct io_job *job)
{
    *survey =
        (struct io_survey){.by_rank = xcalloc((size_t)job->rank_count + 1, sizeof(struct sums))};
    struct surveying work = {survey, .is_counted = xcalloc(job->file_count + 1, sizeof(bool))};
    sum_files(job, survey->by_rank, take_file, &work);
    free(work.is_counted);
    survey->time = job_time_split(job, survey->total.of[SUM_TIME]);
    if (work.ring || work.first_mapped)
        size_unobserved(survey, job, work.ring);
    if (survey->total.of[SUM_MALFORMED])
        messages_add(&job->capture->recording->damage, "the counters of %s are malformed",
                     count_text(survey->total.of[SUM_MALFORMED], "file").text);
    state_gaps(&work, &job->gaps);
    if (survey->total.of[SUM_INLINE_BYTES])
        messages_add(&job->left_out,
                     "the calls of macros such as getc and putc; their bytes (%s) are counted",
                     size_text(survey->total.of[SUM_INLINE_BYTES]).text);
}

void io_survey_free(struct io_survey *survey)
{
    free(survey->by_rank);
}
