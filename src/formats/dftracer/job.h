/* All that has been gathered from the files of one traced job. */
#pragma once

#include "formats/dftracer/calls.h"

struct foreign_job {
    struct chunk_file out;
    const char *source;
    struct foreign_process **processes;
    const char **functions; /* by number, from 1 */
    size_t process_count, function_count;
    uint64_t rank_count;

    struct doubts doubts;
    uint64_t unnamed_calls, summaries, shared_hashes;
};

/* Writes the rest of each process, and frees it. Those that are of no rank, beside others that
 * are, become a job of their own. */
void foreign_job_end(struct foreign_job *job);
