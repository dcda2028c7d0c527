/* How each version of each module lays out its records. All start with an id and a rank. */
#pragma once

#include "formats/darshan/region.h"
#include "storage/counters/records.h"

/* NULL for a module or version that weft does not know. */
const struct layout *layout_for(unsigned module, unsigned version);
/* The version that is written. */
unsigned layout_newest_version(unsigned module);

/* Adds the region's records to the job, in the newest layout; a value that they lack is -1. */
void layout_read_records(const struct layout *layout, struct region *region, struct io_job *job);
void layout_append_record(const struct record *record, struct bytes *out);

static inline bool is_plausible_rank(int64_t rank)
{
    return rank >= SHARED_RANK && rank <= INT32_MAX;
}
