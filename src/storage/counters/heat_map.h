/* A heat map as a record of MODULE_HEATMAP, which has the layout of Darshan's. */
#pragma once

#include "storage/counters/record.h"
#include "storage/record/heat.h"

#define HEAT_MAP_PREFIX "heatmap:"

enum heat_map_word {
    HEAT_MAP_WIDTH, /* in seconds */
    HEAT_MAP_BIN_COUNT,
    HEAT_MAP_BINS = 4, /* all those written, then all those read */
    HEAT_MAP_MOST_WORDS = HEAT_MAP_BINS + DIRECTIONS * HEAT_BINS,
};

static inline const union counter_value *heat_map_bins(const union counter_value values[],
                                                       enum op_kind way)
{
    return values + HEAT_MAP_BINS + (way == OP_READ ? values[HEAT_MAP_BIN_COUNT].integer : 0);
}

/* First widens `heat` to the job's end, so that all of a job's maps have the same bins. */
void heat_map_add(struct io_job *job, struct job_file *file, int64_t rank, struct heat *heat);
/* The same in an eighth of the memory, for a job that has only such maps. Unpacking gives the
 * record's values, and their number. */
void heat_map_add_packed(struct io_job *job, struct job_file *file, int64_t rank,
                         const struct heat *heat);
size_t heat_map_unpack(const struct io_job *job, const struct entry *entry,
                       union counter_value values[HEAT_MAP_MOST_WORDS]);
/* Adds a record to `heat`, which already covers its time, `shift` later. Each bin goes where its
 * middle is. */
void heat_map_fold(struct heat *heat, const struct record *record, uint64_t shift);

/* The module whose heat map has this name, or NULL. */
const struct module *heat_map_module(const char *name, size_t length);
