/* Notes are a stream's facts about itself, as keys and texts, in its first lane. A key may repeat.
 * docs/format.md lists the keys. */
#pragma once

#include "base/clock.h"
#include "store/spool.h"

#include <sys/resource.h>

#define NOTE_ROLE "role"
#define NOTE_ARGUMENT "argument"
#define NOTE_HOST "host"
#define NOTE_PID "pid"
#define NOTE_PARENT "parent"
#define NOTE_CLOCK "clock"
#define NOTE_DATE "date"
#define NOTE_WEFT "weft"
#define NOTE_JOB "job"
#define NOTE_UID "uid"
#define NOTE_MOUNT "mount"
#define NOTE_USAGE "usage"
#define NOTE_GAP "gap"
#define NOTE_OUTLIVED_BY "outlived-by"
#define NOTE_JOB_ID "job-id"
#define NOTE_JOB_FAMILY "job-family"
#define NOTE_LAUNCH "launch"
#define NOTE_RANK "rank"
#define NOTE_RANKS "ranks"
#define NOTE_ADDS "adds"
#define NOTE_DATE_ERROR "date.error"
#define NOTE_MPI "mpi"
#define NOTE_MPI_FINALIZED "mpi.finalized"
#define NOTE_MPI_ABORTED "mpi.aborted"
#define NOTE_MPI_CLOCK "mpi.clock"

#define ROLE_JOB "job"
#define ROLE_PROCESS "process"
#define ROLE_LOG "log"
#define ROLE_TRACE "trace"

enum {
    NOTE_MAX_TEXT = 4000, /* longer text is cut, and ends with "..." */
};

struct node_name {
    char text[72];
};

struct node_name node_name(void);
/* A hash of that, which is never 0. */
uint64_t node_key(void);

bool notes_begin(struct spool *spool, struct error *error);
bool note_text(struct spool *spool, const char *key, const char *text, struct error *error);
bool note_number(struct spool *spool, const char *key, uint64_t number, struct error *error);

/* What every stream says first: its role, command, host and process, and when it began. */
bool note_origin(struct spool *spool, const char *role, char *const command[], struct moment origin,
                 struct error *error);

/* What the kernel has counted so far for RUSAGE_SELF or RUSAGE_CHILDREN. */
bool note_usage(struct spool *spool, int who, struct error *error);
/* The file systems that can hold a user's files. */
bool note_mounts(struct spool *spool, struct error *error);
