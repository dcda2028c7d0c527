#include "timeline/axis.h"

#include "base/app/alloc.h"
#include "base/range.h"
#include "store/read/recording.h"

#include <stdlib.h>

enum {
    EMPTIEST_CALENDAR = 20, /* its length, over the time for which jobs ran */
};

void axis_make(struct axis *axis, const struct io_survey *survey)
{
    const struct job_summary *jobs = survey->jobs;
    struct range dates = {UINT64_MAX, 0};
    double busy = 0;
    for (size_t i = 0; i < survey->job_count; i++) {
        dates = (struct range){min_u64(dates.start, jobs[i].start_date),
                               max_u64(dates.end, jobs[i].start_date + jobs[i].duration)};
        busy += (double)jobs[i].duration;
    }
    size_t count = survey->job_count ? jobs[survey->job_count - 1].number + 1 : 0;
    *axis = (struct axis){(double)range_size(dates) <= EMPTIEST_CALENDAR * busy,
                          .jobs = xcalloc(count, sizeof *axis->jobs), .job_count = count};
    for (size_t i = 0; i < survey->job_count; i++) {
        struct axis_job *job = &axis->jobs[jobs[i].number];
        *job = (struct axis_job){axis->is_calendar ? jobs[i].start_date - dates.start : 0,
                                 jobs[i].start_date, axis->rank_count,
                                 max_u64((uint64_t)jobs[i].rank_count, 1)};
        axis->rank_count += job->rank_count;
        axis->length = max_u64(axis->length, job->start + jobs[i].duration);
    }
}

void axis_free(struct axis *axis)
{
    free(axis->jobs);
}

uint64_t axis_time(const struct axis *axis, const struct stream *stream, uint64_t time)
{
    if (stream->job >= axis->job_count)
        return 0;
    const struct axis_job *job = &axis->jobs[stream->job];
    return job->start + range_size((struct range){job->date, stream->date}) +
           range_size((struct range){stream->clock, time});
}
