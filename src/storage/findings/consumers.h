/* The processes whose main threads take data from workers, which are processes or threads. What
 * such workers read costs the job only as much as their consumer waits. */
#pragma once

#include "storage/read/survey.h"

struct consumer {
    const struct process *process;
    uint64_t life;
    uint64_t waited, waits; /* as measured */
    uint64_t start_up;      /* of that, at most, for the workers to start */
    uint64_t own_work;      /* on the CPU, or asleep by its own choice */
    bool is_paced;          /* it and its workers hand work over again and again */
    uint64_t most_blocked;  /* on anything but storage */

    uint64_t workers;                 /* 0 if they are threads */
    uint64_t read_time, reads, bytes; /* of data, by the workers */
    uint64_t busy_time;               /* of the workers: that, and on the CPU; at most */
    uint64_t lives, generations;
};

struct consumers {
    struct consumer *items;
    size_t count;
    double exposure; /* the share of the job's reading that is not hidden behind other work */
};

/* Of the job that was last added to the survey. */
void consumers_find(struct consumers *found, const struct io_job *job,
                    const struct io_survey *survey);
void consumers_free(struct consumers *found);

/* How long the workers' reading took, as they ran side by side. */
static inline uint64_t elapsed_in_reading(const struct consumer *consumer)
{
    return min_u64(consumer->read_time / max_u64(consumer->workers, 1), consumer->life);
}
