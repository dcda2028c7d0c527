/* The environment variables through which `weft record` or a job script directs the probe. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define VARIABLE_OUTPUT "WEFT_OUTPUT"
#define VARIABLE_BUFFERS "WEFT_BUFFERS"
#define VARIABLE_FRAMES "WEFT_FRAMES"
#define VARIABLE_LAST "WEFT_LAST"
#define VARIABLE_XRT_CAPTURE "WEFT_XRT_CAPTURE"
#define VARIABLE_COUNTERS_ONLY "WEFT_COUNTERS_ONLY"
#define VARIABLE_BUDGET "WEFT_BUDGET"
#define VARIABLE_STACKS "WEFT_STACKS"
#define VARIABLE_INCLUDE "WEFT_INCLUDE"
#define VARIABLE_EXCLUDE "WEFT_EXCLUDE"
#define VARIABLE_SPOOL "WEFT_SPOOL"
#define VARIABLE_DISABLE "WEFT_DISABLE"
#define VARIABLE_CONFIG "WEFT_CONFIG"
#define VARIABLE_SKIP "WEFT_SKIP"
#define VARIABLE_MPI_ONLY "WEFT_MPI_ONLY"
#define VARIABLE_GROUP "WEFT_GROUP"
#define VARIABLE_NO_GATHER "WEFT_NO_GATHER"
#define VARIABLE_FORCE "WEFT_FORCE"
#define VARIABLE_SAVE_EVERY "WEFT_SAVE_EVERY"
#define VARIABLE_SYSCALLS "WEFT_SYSCALLS"
#define VARIABLE_NO_THREAD_IDS "WEFT_NO_THREAD_IDS"

/* The rest are weft's own, and have hexadecimal numbers with a colon after each. */

/* Set by `weft record`. Its owner is 0 where its command is a launcher, whose ranks take the file
 * over. */
#define VARIABLE_JOB "WEFT_JOB"
enum job_field {
    JOB_OWNER,
    JOB_DATE,
    JOB_CLAIM,
    JOB_NODE,
    JOB_STEP,
    JOB_HOLDER_PID,
    JOB_HOLDER_FD,
    JOB_FIELDS,
};

/* Set by `weft record` once it traces system calls: the id of the process that does. */
#define VARIABLE_TRACER "WEFT_TRACER"
/* Set by the first recorded process of a rank, for those that it starts. */
#define VARIABLE_LEADER "WEFT_LEAD"
/* With preloading alone, set by the first process that has its output: an id for the run, and a
 * hash of that output's path. */
#define VARIABLE_RUN "WEFT_RUN"
/* The device and inode of the standard error that the job or rank began with. */
#define VARIABLE_STDERR "WEFT_STDERR"
enum {
    STDERR_FIELDS = 2,
};

/* Of the present one. False, with zeros, if it is closed. */
bool stderr_identify(uint64_t identity[STDERR_FIELDS]);

enum {
    VARIABLE_NUMBER_SIZE = 17,
};

/* Gives the text after the numbers, or NULL if the variable does not have that many. */
const char *variable_read(const char *name, uint64_t numbers[], size_t count);
const char *variable_parse(const char *value, uint64_t numbers[], size_t count);
/* Gives the end of the text, at which it leaves a NUL. */
char *variable_write(char *text, const uint64_t numbers[], size_t count);
