/* The `buffers` table: what each run found in each of its buffers, and what was read back of them.
 */
#pragma once

#include "accel/model/typing.h"
#include "accel/model/walk.h"

struct buffer_digest {
    bool is_known; /* then: */
    uint64_t checksum;
    uint64_t numbers, nans; /* 0 without a type */
    long double least, most;
};

struct bound_row {
    uint64_t frame;
    struct binding binding; /* of a result, only the part that was read */
    uint64_t offset;        /* of that within the argument */
    bool is_result;
    const struct number_type *type;
    struct buffer_digest digest;
};

/* Returns whether it wants more. */
typedef bool bound_row_taker(const struct bound_row *row, void *context);

/* Of these frames, in the order in which the host came to know them. */
void buffer_rows(struct recording *recording, const struct accel_process *process,
                 struct range frames, const struct typing *typing, bound_row_taker *take,
                 void *context);
