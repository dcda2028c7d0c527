/* Adds up what was done to each file under each module, over ranks and jobs. Files are told apart
 * by their paths and containers, so one that was removed and made again is one file. */
#pragma once

#include "base/text/text.h"
#include "launch/read/rank_set.h"
#include "storage/counters/counter_rows.h"
#include "storage/counters/sums.h"

struct file_sums {
    const struct module *module;
    const char *name, *container; /* the container is "" outside DAOS */
    uint64_t job_count, rank_count;
    uint64_t life_count; /* of its record ids */
    struct sums sums;
    const char *last_name; /* or NULL */
    uint64_t inode_key;    /* or 0 */
    bool is_software;
    const struct rank_set *movers; /* for each direction; NULL unless it is of one recorded job */
};

typedef void file_taker(const struct file_sums *file, void *context);

/* What one job did, besides. */
struct job_sums {
    struct sums by_module[MAX_MODULES];
    struct sums total, *by_process; /* in which no byte counts twice */
    struct sums mapped;             /* of the data files whose mappings may have been touched */
    uint64_t file_count;            /* a name that was only looked for is no file */
};

struct file_summer {
    bool is_for_one_job; /* so that most files can be passed on at once */
    file_taker *take;
    void *context;

    uint64_t job_count, file_count; /* a file counts once, however many jobs used it */
    struct idmap by_key, lives;
    struct held_file *first, **last_link;
    struct pool pool;
};

/* The caller frees `by_process`, which is set for recordings alone. */
void file_summer_add(struct file_summer *summer, const struct io_job *job, struct job_sums *sums);
/* Passes on the remaining files, and frees the rest. */
void file_summer_end(struct file_summer *summer);

/* What tells the rows apart. With no module, it is the same for all of a file's. */
uint64_t file_key_of(const struct module *module, const char *name, const char *container);
/* As its row has it. The place's mount is the row's container. */
const char *name_of_record(const struct io_job *job, const struct record *record,
                           struct record_place *place, struct short_text *scratch);

static inline bool was_found(const struct sums *sums)
{
    return sums->of[SUM_FAILURES] == 0 || sums->of[SUM_FAILURES] < sums->of[SUM_CALLS];
}
