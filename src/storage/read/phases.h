/* The phases that a program marked. */
#pragma once

#include "storage/counters/job.h"

struct phase {
    const char *name;
    int64_t rank;
    size_t process; /* its position in the job */
    uint64_t pid, thread, depth, start, duration;
    uint64_t own[PROGRESS_WIDTH];      /* of its whole process meanwhile */
    uint64_t progress[PROGRESS_WIDTH]; /* with that of the processes below it, if wanted */
    bool has_ended;                    /* otherwise it lasts until the process's or the job's end */
};

enum phase_reach {
    PHASES_OF_ALL_RANKS, /* even of those that are not chosen, and unmeasured */
    PHASES_UNMEASURED,   /* for those who need only their times */
    PHASES_ALONE,
    PHASES_WITH_WORKERS, /* which takes a pass over the trace */
};

/* Those that the job's selection touches, with the progress of the chosen calls. By process, and in
 * the order in which they began. */
void each_phase(struct io_job *job, enum phase_reach reach,
                void (*take)(const struct phase *phase, void *context), void *context);
