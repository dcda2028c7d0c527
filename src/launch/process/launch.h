/* A launch is one start of many ranks, by mpiexec, srun, torchrun or the like. This tells from the
 * environment whether a process is part of one. Nothing here allocates. */
#pragma once

#include "base/text/text.h"

#include <stdbool.h>
#include <stdint.h>

struct launch {
    uint64_t key; /* the same in all its ranks; 0 outside any launch */
    uint32_t rank;
    uint32_t size;  /* 0 if the launcher does not say */
    bool is_unique; /* the launcher gives each launch an id, so that no other has this key */
    /* The ranks that one of the launcher's daemons started: which daemon, and how many, or 0. */
    uint64_t daemon;
    uint32_t local_size;
};

void launch_read(struct launch *launch);
/* Tells one of Slurm's steps from another, even if it has only one task. Never 0. */
uint64_t launch_step_key(void);

/* The scheduler's id for the job, and its name for this node; or empty. */
const char *launch_job_id(void);
const char *launch_node(void);
/* What the steps, array tasks and attempts of one job have in common; or empty. */
struct short_text launch_job_family(void);
/* When the scheduler started the job, and when it will end it, in seconds since 1970; or 0. */
uint64_t launch_job_date(void);
uint64_t launch_job_deadline(void);
/* Whether Slurm's own daemon started this very process. */
bool launch_is_slurm_task(void);
/* The descriptor whose closing tells the launcher that the rank has died, or -1. */
int launch_lifeline(void);

/* Whether a program of this name only starts ranks. */
bool is_launcher(const char *program);
