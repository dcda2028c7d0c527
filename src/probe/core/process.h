/* The state that core.c and ending.c share. */
#pragma once

#include "base/os/clock.h"
#include "store/write/spool.h"

#include <pthread.h>

enum {
    REMEMBERED_GAPS = 256,
};

enum phase {
    PHASE_NEW = 0,
    PHASE_RECORDING,
    PHASE_STOPPED,
};

/* All zeros is a process that has recorded nothing, which is what a forked child finds here. */
struct process {
    pthread_mutex_t lock;
    _Atomic enum phase phase;
    _Atomic uint32_t epoch;
    atomic_bool has_warned;
    pid_t pid, parent;
    bool is_finished;
    struct moment birth;
    uint64_t job_start;                  /* once the stream is no longer the process's first */
    int saved_errno, saved_cancel_state; /* of the thread that is inside */
    struct spool spool;
    uint64_t first_writer; /* of the recording, as a run's first process found it */
    uint64_t gaps[REMEMBERED_GAPS];
    size_t gap_count;
};

extern struct process *process;
extern __thread bool is_inside;

/* Once the lock is taken; probe_leave restores it. */
void save_program_state(void);
