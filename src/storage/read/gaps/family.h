/* Which of a job's processes started which, and the children that were never heard from. */
#pragma once

#include "storage/read/captured.h"

#define NO_PARENT SIZE_MAX

struct relative {
    size_t parent; /* its position, if it was there to wait for this one; or NO_PARENT */
    bool is_root;  /* `weft record` or a launcher started it */
    uint64_t heard_children;
    uint64_t silent_children; /* of which a gap has been stated */
    const char *silent_name;  /* of the latest */
    bool has_exempt_child;    /* whose bytes are no concern of this job's */
};

/* Gives one for each process, which the caller frees. Adds to the job's gaps. */
struct relative *family_find(struct io_job *job);
