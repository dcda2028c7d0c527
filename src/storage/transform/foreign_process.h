/* A process that the probe did not see, on its way into a recording. Its stream has only names, a
 * trace and marks; readers make the counters from the trace. */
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
    struct idmap positions; /* in its open files: for the reader of its trace */

    struct idmap threads, numbers; /* the latter of its files */
    const struct foreign_name **files;
    uint32_t *chunk_counts; /* by lane */
    struct foreign_phase *phases;
    struct foreign_rename *renames;
    size_t file_count, lane_count, phase_count, rename_count;
};

uint32_t foreign_process_file_number(struct foreign_process *process,
                                     const struct foreign_name *name);
/* `file` is the name of the operation's. A rename is listed under both its names. False past the
 * limit on threads. */
bool foreign_process_add_call(struct foreign_process *process, struct chunk_file *out, struct op op,
                              const struct foreign_name *file);
void foreign_process_add_phase(struct foreign_process *process, const char *name, uint64_t thread,
                               struct range time);
/* Writes the operations that are waiting, which frees their memory. */
void foreign_process_flush(struct foreign_process *process, struct chunk_file *out);

struct foreign_origin {
    const char *source;
    uint64_t id, rank_count;
};

/* All but its command. */
void foreign_process_stage_notes(const struct foreign_process *process, struct chunk_file *out,
                                 const struct foreign_origin *origin);
/* Takes the notes that have been staged. `functions` are by number, from 1. */
void foreign_process_end(struct foreign_process *process, struct chunk_file *out,
                         const char *const functions[], size_t function_count);
