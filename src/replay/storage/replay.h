/* Runs a job's storage calls again, without the job. It is planned once. Each iteration then makes
 * a new folder with the files that the program found, plays the plan there, and removes it. */
#pragma once

#include "replay/storage/plan/planning.h"
#include "replay/storage/play/player.h"

struct storage_request {
    const char *place;
    struct what_if what_if;
    uint64_t iterations;
    bool keeps_pace, keeps_files, is_warm;
    bool logs_calls; /* of the last iteration */
};

struct iteration {
    uint64_t elapsed, call_time;
};

/* What it says of results holds for all hosts only on host 0. */
struct storage_replay {
    struct storage_request request;
    struct hosts hosts;
    struct root_name *doomed; /* see janitor.h */

    struct target target;
    bool has_target;
    struct plan plan;
    struct replay_doubts doubts;
    struct figures *recorded, *replayed; /* the latter adds up the iterations */
    struct outcome outcome;
    struct iteration *iterations;
    size_t iteration_count;
    struct root_name root; /* the latest */
    uint64_t date;         /* at which the latest began */
    int log_fd;
};

/* The first three fields have been set. All hosts call these, and all fail together. Either way it
 * must be freed. */
bool storage_replay_plan(struct storage_replay *replay, struct io_job *job, struct error *error);
bool storage_replay_run(struct storage_replay *replay, struct error *error);
void storage_replay_free(struct storage_replay *replay);
