/* The owner of a recording: it prepares the file, has the programs that it starts recorded into it,
 * finishes the streams of those that die, and gives the file its name. As a rank of a launch, it
 * leads that rank. If its command is a launcher, it leaves the file to the ranks. */
#pragma once

#include "base/messages.h"
#include "store/spool.h"

#include <sys/types.h>

struct job {
    struct spool spool;
    struct destination destination;
    spool_settler *settle;
    pid_t command, undertaker;
};

/* Sets this process's environment, which its children inherit. After a failure nothing is left of
 * the job on disk. Nor in the environment, except in a rank: the others will wait for its probe. */
bool job_begin(struct job *job, const char *pattern, char *const command[], spool_settler *settle,
               struct error *error);

void job_state_gap(struct job *job, const char *text);
/* For a rank, before its command starts: has its streams finished even if this process is killed.
 */
void job_hire_undertaker(struct job *job);

/* Finishes the streams of processes that have been killed so far, to free their spools. */
void job_sweep(const struct job *job);

/* `status` is the command's, as from waitpid. Adds to `warnings` why the file is incomplete. */
void job_end(struct job *job, int status, struct messages *warnings);

/* For a command that never ran: leaves an earlier file of that name as it was. */
void job_cancel(struct job *job);
