/* The few numbers by which files, processes and jobs are compared, under any module. */
#pragma once

#include "base/range.h"
#include "storage/counters/records.h"

enum sum_field {
    SUM_CALLS, /* of every kind, failed or not */
    SUM_OPENS,
    SUM_STATS,
    SUM_TRANSFERS, /* these three for each direction */
    SUM_BYTES = SUM_TRANSFERS + DIRECTIONS,
    SUM_TRANSFER_TIME = SUM_BYTES + DIRECTIONS,
    SUM_META_TIME = SUM_TRANSFER_TIME + DIRECTIONS,
    SUM_TIME, /* with that of failed calls */
    SUM_FAILURES,
    SUM_MAPPINGS,
    SUM_MAPPED_BYTES,
    SUM_APPROXIMATE,
    SUM_UNFINISHED,
    SUM_LATE,
    SUM_INLINE_BYTES,
    SUM_MALFORMED,
    SUM_UNMAPPED_BYTES,
    SUM_MAPPED_IN, /* of those */
    SUM_FETCHED,
    SUM_LOCK_WAIT,
    SUM_PIPE_TIME,  /* of SUM_TIME: that on pipes and terminals, which is waiting */
    SUM_PIPE_BYTES, /* in a total, and for each direction: those whose time it leaves out */
    SUM_FIELDS = SUM_PIPE_BYTES + DIRECTIONS,
};

enum {
    NAMED_SUMS = SUM_MAPPED_BYTES + 1,
};

/* As keys of JSON. */
extern const char *const sum_names[NAMED_SUMS];

struct sums {
    uint64_t of[SUM_FIELDS];
};

struct sums sums_of_tally(const struct entry *entry);
/* A value that a log does not know counts as 0. */
struct sums sums_of_record(const struct record *record);

static inline void sums_add(struct sums *sums, const struct sums *more)
{
    for (size_t i = 0; i < SUM_FIELDS; i++)
        sums->of[i] += more->of[i];
}

/* A mapping that was not measured as it ended counts in full. */
static inline uint64_t most_mapped_in(const struct sums *sums)
{
    return sums->of[SUM_MAPPED_IN] +
           range_size((struct range){sums->of[SUM_UNMAPPED_BYTES], sums->of[SUM_MAPPED_BYTES]});
}

/* Of a log, so that no byte counts twice, though one API may work through another. */
struct sums sums_over_modules(const struct sums by_module[DARSHAN_MODULES]);

/* In order, each rank that has records of its own; SHARED_RANK has those of all ranks together. */
void each_logged_rank(const struct io_job *job,
                      void (*take)(int64_t rank, const struct sums *sums, void *context),
                      void *context);
