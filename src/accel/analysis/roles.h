/* Which of a kernel's arguments it writes. XRT does not say, so that is learnt from a first pass
 * over the recording. Zeroed knows nothing. */
#pragma once

#include "accel/model/model.h"

enum evidence {
    SEEMS_WRITTEN = 1 << 0,  /* it was given a blank buffer, or was read back with new bytes */
    SEEN_UNCHANGED = 1 << 1, /* by a look after the frame */
    SEEN_CHANGED = 1 << 2,   /* while it had the bytes, and perhaps others too */
    SEEN_WRITTEN = 1 << 3,   /* while it alone had them */
};

struct roles {
    struct idmap arguments;
    struct idmap unsettled; /* by memory: the role whose change the host may yet turn out to own */
    struct idmap writers;   /* a set of the kernels that have a known output */
};

void roles_learn(struct roles *roles, const struct accel_kernel *kernel, uint32_t argument,
                 enum evidence evidence);
/* A change in shared memory can also be the host's, made while the frame ran; the host then goes on
 * to sync it. These count the changes, and those that were followed by such a sync. */
void roles_count_change(struct roles *roles, const struct accel_kernel *kernel, uint32_t argument,
                        uint64_t memory);
void roles_settle_change(struct roles *roles, uint64_t memory, bool is_synced);
/* After the first pass. */
void roles_conclude(struct roles *roles);
void roles_free(struct roles *roles);

/* From the least likely to write to the most. */
enum role_rank {
    USE_ONLY_READ, /* looks have shown its bytes unchanged, and none changed */
    USE_UNKNOWN,
    USE_LIKELY_OUTPUT,
    USE_OUTPUT,
};

enum role_rank role_of(const struct roles *roles, const struct accel_kernel *kernel,
                       uint32_t argument);
/* Whether any look has seen its bytes change. */
bool role_has_changed(const struct roles *roles, const struct accel_kernel *kernel,
                      uint32_t argument);
/* Whether its bytes count as the kernel's work. With no known output, those of any argument do. */
bool role_gives_results(const struct roles *roles, const struct accel_kernel *kernel,
                        uint32_t argument);
