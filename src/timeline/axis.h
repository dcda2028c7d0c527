/* One time axis for a set of jobs, and one numbering of their ranks. */
#pragma once

#include "storage/read/survey.h"
#include "store/read/recording.h"

struct axis {
    /* Jobs that ran far apart would be specks on one calendar, so each then starts at 0. */
    bool is_calendar;
    uint64_t length, rank_count;
    struct axis_job {
        uint64_t start, date, first_rank, rank_count;
    } * jobs; /* by their numbers */
    size_t job_count;
};

void axis_make(struct axis *axis, const struct io_survey *survey);
void axis_free(struct axis *axis);

/* Where a time of the stream's clock lies. */
uint64_t axis_time(const struct axis *axis, const struct stream *stream, uint64_t time);
