/* What `weft info` says of a job's storage, and what its numbers cannot show. */
#pragma once

#include "io/sums.h"
#include "store/stream.h"

enum {
    BUSIEST_FILES = 8,
};

/* The system's CPU time is taken to be part of the time in storage calls, as far as that goes. With
 * several threads or processes at once, the parts may add up to more than the whole. */
struct time_split {
    bool is_known;
    uint64_t whole, io, cpu, waiting;
};

/* Of the processes that map files or use io_uring. */
struct unobserved {
    uint64_t rings, mapped_files;
    bool is_sized;                     /* some of them lived to ask the kernel */
    uint64_t kernel_bytes[DIRECTIONS]; /* to and from storage devices */
    uint64_t unexplained[DIRECTIONS];  /* by their recorded calls */
};

struct io_survey {
    struct sums total, by_module[MODULE_COUNT], *by_rank;
    uint64_t file_count, files_by_module[MODULE_COUNT];
    struct file_sums busiest[BUSIEST_FILES]; /* by time */
    size_t busiest_count;
    struct time_split time;
    struct unobserved unobserved;
};

/* Also adds to the job's gaps. */
void io_survey(struct io_survey *survey, struct io_job *job);
void io_survey_free(struct io_survey *survey);

struct time_split process_time_split(const struct process *process, uint64_t io_time);
/* From its first program's start to its last one's end. False if either is unknown. */
bool process_duration(const struct process *process, uint64_t *duration);
