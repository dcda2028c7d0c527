/* Bytes against time, in bins that start at 0.1 s and double whenever they no longer cover the run.
 * A transfer's bytes are spread over its time. Zeroed is empty. Nothing here allocates. */
#pragma once

#include "base/cursor.h"
#include "storage/record/op.h"

enum {
    HEAT_BINS = 200,
    HEAT_FIRST_WIDTH = 100000000,
    HEAT_PACKED_BOUND = (3 + DIRECTIONS * HEAT_BINS) * VARINT_MAX_SIZE,
};

struct heat {
    uint64_t origin; /* the time at which the first bin starts */
    uint32_t doublings, used;
    uint64_t bins[HEAT_BINS][DIRECTIONS];
};

static inline uint64_t heat_width(const struct heat *heat)
{
    return (uint64_t)HEAT_FIRST_WIDTH << heat->doublings;
}

bool heat_is_blank(const struct heat *heat);
/* Widens the bins until they reach `time`, and counts those up to it as used. */
void heat_cover(struct heat *heat, uint64_t time);
/* Takes the transfers under `api`. */
void heat_fold(struct heat *heat, enum io_api api, const struct op ops[], size_t count);
/* Adds another map, whose times it moves by `shift`. Each of its bins goes where its middle is, but
 * not past `end`, the job's end as far as that is known: all of a job's maps have the same bins. */
void heat_add(struct heat *heat, const struct heat *other, uint64_t shift, uint64_t end);

uint8_t *heat_pack(const struct heat *heat, uint8_t *out);
bool heat_unpack(struct heat *heat, struct cursor packed);
