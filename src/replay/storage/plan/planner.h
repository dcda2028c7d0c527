/* Turns one call at a time into steps. For the files of this folder alone. */
#pragma once

#include "replay/storage/plan/content.h"
#include "replay/storage/plan/descriptors.h"
#include "replay/storage/plan/terms.h"
#include "storage/counters/job.h"

struct call {
    struct op op;
    struct planned_thread *thread;
    const struct job_file *file, *other_file;
    const char *function; /* "" if it is not known */
    bool is_stdio, is_dfs;
};

struct planner {
    const struct planning *planning;
    struct ordering order;
    struct tree tree;
    struct contents contents;
    struct descriptors descriptors;
    struct idmap idle;      /* for each process, the descriptors that only the replay keeps open */
    struct idmap heirlooms; /* by file and handle */
    const char **paths;     /* by the job's files */
    size_t path_count;
    struct pool pool;

    const struct call *call;
    uint64_t pause; /* before its first timed step */
};

/* Each returns whether the call is replayed. */
bool plan_call_on_name(struct planner *planner);
bool plan_call_on_descriptor(struct planner *planner);

struct name *walk_to(struct planner *planner, const struct job_file *file, unsigned flags);
/* Gives it the call's file and pause. */
void add_timed_step(struct planner *planner, struct io_step step);

/* The descriptor that the call was made on, if it has one that is open. */
struct descriptor *descriptor_of_call(struct planner *planner);
/* Replays an open that failed too. */
bool plan_failure(struct planner *planner, struct io_step step, unsigned walk_flags);

static inline bool is_called(const struct call *call, const char *part)
{
    return strstr(call->function, part);
}
