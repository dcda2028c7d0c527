/* What `weft info` says of the storage of a set of jobs, and what its numbers cannot show. */
#pragma once

#include "storage/read/file_groups.h"
#include "storage/read/gaps/books.h"
#include "storage/record/latency.h"
#include "store/read/recording.h"

enum {
    BUSIEST_FILES = 8,
};

/* The system's CPU time is taken to be part of the time in storage calls, as far as that goes. With
 * several threads or processes at once, the parts may add up to more than the whole. */
struct time_split {
    bool is_known;
    uint64_t whole, io, cpu, waiting;
    uint64_t queued; /* for a processor, as far as that is known; it is not waiting */
};

struct job_summary {
    const char *source, *command, *log_version;
    int64_t user, id, rank_count;
    uint64_t start_date, duration, file_count;
    uint64_t modules, incomplete; /* a bit for each id */
    struct sums total;
    size_t number;
    struct time_split time;
    const char *metadata; /* a log's, as lines of "key=value" */
    bool is_parallel;
    uint64_t chosen_time; /* of its duration */
};

struct io_survey {
    struct job_summary *jobs;
    size_t job_count;
    struct job_sums latest; /* of the job that was added last */

    struct sums total, by_module[MAX_MODULES];
    uint64_t modules, file_count, files_by_module[MAX_MODULES];
    uint64_t op_count, traced_count;
    struct sums software;
    uint64_t software_count;
    struct file_sums busiest[BUSIEST_FILES]; /* of the others, by time */
    size_t busiest_count;
    struct file_groups containers; /* of DAOS, by time */
    struct time_split time;        /* for logs, `whole` is over all ranks, and only `io` is known */
    uint64_t duration;             /* of all the jobs, as far as it is chosen */
    bool is_added_up;              /* some job's times are of several threads or processes */
    int64_t slowest_rank; /* of the latest job, if it is parallel: the one longest in I/O */
    uint64_t slowest_time;
    struct latencies latencies;
    struct unobserved unobserved, latest_unobserved;
    struct messages hints; /* "KEY=VALUE", of those that the program gave to MPI */

    file_taker *take; /* optional: also gets each file */
    void *context;
    struct file_summer summer;
    struct pool pool;
};

void io_survey_begin(struct io_survey *survey, size_t job_count, file_taker *take, void *context);
/* Also adds to the job's gaps. */
void io_survey_add(struct io_survey *survey, struct io_job *job, size_t number);
/* A recording has them ready; a log's take a pass over its trace. */
void io_survey_add_latencies(struct io_survey *survey, struct io_job *job);
void io_survey_end(struct io_survey *survey);
void io_survey_free(struct io_survey *survey);

/* What shares of the run are shares of: the sum of the parts, if those are known. */
uint64_t time_in_all(const struct time_split *time);
/* Of that, for the time in storage that the sums have. */
double share_of_run(const struct time_split *time, const struct sums *sums);

struct time_split process_time_split(const struct process *process, uint64_t io_time);
/* From its first program's start to its last one's end. False if either is unknown. */
bool process_duration(const struct process *process, uint64_t *duration);
