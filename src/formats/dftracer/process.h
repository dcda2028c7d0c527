/* One traced process, on its way into a recording. Its stream has only names, a trace and marks;
 * readers make the counters from the trace. */
#pragma once

#include "base/containers/idmap.h"
#include "base/range.h"
#include "storage/record/op.h"
#include "store/read/chunk_file.h"

/* A trace may name a thing by a hash, and say later, or in another file, what that stands for. */
struct foreign_name {
    uint64_t hash;
    const char *text; /* NULL until then */
};

struct foreign_process {
    uint64_t key, stream, pid, parent_pid;
    const struct foreign_name *host, *command;
    int64_t rank;      /* or -1 */
    struct range life; /* times are nanoseconds since 1970 */
    bool has_start, has_end;
    struct idmap positions; /* in its open files: see calls.c */

    struct idmap threads, numbers; /* the latter of its files */
    const struct foreign_name **files;
    uint32_t *chunk_counts; /* by lane */
    struct foreign_phase *phases;
    struct foreign_rename *renames;
    size_t file_count, lane_count, phase_count, rename_count;
};

uint32_t foreign_process_file_number(struct foreign_process *process,
                                     const struct foreign_name *name);
/* False past the limit on threads. */
bool foreign_process_add_op(struct foreign_process *process, struct chunk_file *out,
                            const struct op *op);
void foreign_process_add_phase(struct foreign_process *process, const char *name, uint64_t thread,
                               struct range time);
/* Writes the operations that are waiting, which frees their memory. */
void foreign_process_flush(struct foreign_process *process, struct chunk_file *out);

/* Takes the notes that have been staged. `functions` are by number, from 1. */
void foreign_process_end(struct foreign_process *process, struct chunk_file *out,
                         const char *const functions[], size_t function_count);
