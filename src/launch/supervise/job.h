/* The owner of a recording: it prepares the file, has the programs that it starts recorded into it,
 * finishes the streams of those that die, and gives the file its name. As a rank of a launch, it
 * leads that rank. If its command is a launcher, it leaves the file to the ranks. */
#pragma once

#include "base/app/messages.h"
#include "store/write/spool.h"

#include <sys/types.h>
#include <time.h>

struct job {
    struct spool spool;
    struct destination destination;
    spool_flusher *flush;
    void (*add_symbols)(const char *path); /* optional: called once the file has all its stacks */
    pid_t command, keeper;
    struct collector *collector; /* in its spool; NULL if it has ranks, or is one */
    pthread_t collecting;
    bool is_collecting;
    bool counts_bytes; /* of its command, since the kernel had counted these: */
    uint64_t bytes_before[2];
    struct timespec start; /* by the clock of the output's file system, for a launcher */
    struct error notice;   /* empty, or why the recording has another name than was asked for */
};

/* Sets this process's environment, which its children inherit. After a failure nothing is left of
 * the job on disk, nor in the environment, unless the error is empty: the probe is then to try. */
bool job_begin(struct job *job, const char *pattern, char *const command[], spool_flusher *flush,
               struct error *error);

void job_state_gap(struct job *job, const char *text);
/* Just before the command starts: has the recording say what the kernel counts for it. */
void job_count_bytes(struct job *job);
/* Before the command starts: has the recording saved even if this process or its node dies. */
void job_start_keeper(struct job *job);

/* Once the command has started, with all signals blocked: does the processes' work as they ask. */
void job_start_collecting(struct job *job);

/* Finishes the streams of processes that have ended so far, and empties the others' outboxes. */
void job_sweep(const struct job *job);

/* `status` is the command's, as from waitpid. Adds to `warnings` why the file is incomplete. */
void job_end(struct job *job, int status, struct messages *warnings);

/* For a command that never ran: leaves an earlier file of that name as it was. */
void job_cancel(struct job *job);
