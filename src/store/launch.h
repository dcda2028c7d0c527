/* A launch is one start of many ranks, by mpiexec, srun, torchrun or the like. This tells from the
 * environment whether a process is part of one. Nothing here allocates. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct launch {
    uint64_t key; /* the same in all its ranks; 0 outside any launch */
    uint32_t rank;
    uint32_t size; /* 0 if the launcher does not say */
    bool is_on_one_node;
    bool has_several_commands; /* as far as the launcher says */
};

void launch_read(struct launch *launch);

/* The scheduler's id for the job, and its name for this node; or empty. */
const char *launch_job_id(void);
const char *launch_node(void);
/* When the scheduler started the job, in seconds since 1970; or 0. */
uint64_t launch_job_date(void);

/* Whether a program of this name only starts ranks. */
bool is_launcher(const char *program);
