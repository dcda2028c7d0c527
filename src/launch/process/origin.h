/* What a stream says of where it ran: its node, its job, its launch and its rank. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/os/clock.h"
#include "store/write/spool.h"

#include <stdbool.h>

#define NOTE_JOB_ID "job-id"
#define NOTE_LAUNCH "launch"
#define NOTE_RANK "rank"
#define NOTE_RANKS "ranks"
#define NOTE_ADDS "adds"
#define NOTE_DATE_ERROR "date.error"
#define NOTE_MPI "mpi"
#define NOTE_MPI_FINALIZED "mpi.finalized"
#define NOTE_MPI_ABORTED "mpi.aborted"
#define NOTE_MPI_CLOCK "mpi.clock"

struct node_name {
    char text[72];
};

struct node_name node_name(void);
/* A hash of that, which is never 0. */
uint64_t node_key(void);

/* What every stream says first: its role, command, host and process, and when it began. */
bool note_origin(struct spool *spool, const char *role, char *const command[], struct moment origin,
                 struct error *error);
/* The same for another process. */
bool note_origin_of(struct spool *spool, pid_t pid, pid_t parent, const char *role,
                    char *const command[], struct moment origin, struct error *error);
