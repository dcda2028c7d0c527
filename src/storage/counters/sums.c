#include "storage/counters/sums.h"

#include "base/app/alloc.h"
#include "base/os/clock.h"
#include "base/range.h"

#include <stdlib.h>

const char *const sum_names[NAMED_SUMS] = {
    "calls",   "opens",    "stats",   "reads",   "writes",   "bytes_read", "bytes_written",
    "read_ns", "write_ns", "meta_ns", "time_ns", "failures", "mappings",   "mapped_bytes"};

struct sums sums_of_tally(const struct entry *entry)
{
    struct tally tally;
    tally_clear(&tally);
    bool is_whole = tally_add(&tally, cursor_over(entry->data, entry->size), 0, false);
    const uint64_t *fields = tally.fields;
    struct sums sums = {{
        [SUM_CALLS] = fields[TALLY_FAILURES] + fields[TALLY_UNFINISHED],
        [SUM_OPENS] = tally_opens(&tally),
        [SUM_STATS] = fields[TALLY_CALLS + OP_STAT],
        [SUM_META_TIME] = fields[TALLY_META_TIME] + fields[TALLY_OTHER_TIME],
        [SUM_TIME] = tally_time(&tally) + fields[TALLY_FAILED_TIME] + fields[TALLY_OTHER_TIME],
        [SUM_FAILURES] = fields[TALLY_FAILURES],
        [SUM_MAPPINGS] = fields[TALLY_CALLS + OP_MMAP],
        [SUM_MAPPED_BYTES] = fields[TALLY_MAPPED_BYTES],
        [SUM_APPROXIMATE] = fields[TALLY_APPROXIMATE],
        [SUM_LATE] = fields[TALLY_LATE],
        [SUM_UNFINISHED] = fields[TALLY_UNFINISHED],
        [SUM_INLINE_BYTES] = fields[TALLY_INLINE_BYTES],
        [SUM_MALFORMED] = !is_whole,
        [SUM_UNMAPPED_BYTES] = fields[TALLY_UNMAPPED_BYTES],
        [SUM_MAPPED_IN] = fields[TALLY_MAPPED_IN],
        [SUM_FETCHED] = fields[TALLY_FETCHED],
        [SUM_LOCK_WAIT] = fields[TALLY_LOCK_WAIT],
    }};
    for (size_t kind = 0; kind < TALLY_OTHER_TIME; kind++)
        sums.of[SUM_CALLS] += fields[TALLY_CALLS + kind];
    for (size_t way = 0; way < DIRECTIONS; way++) {
        sums.of[SUM_TRANSFERS + way] = fields[TALLY_CALLS + way];
        sums.of[SUM_BYTES + way] = fields[TALLY_BYTES + way];
        sums.of[SUM_TRANSFER_TIME + way] = fields[TALLY_TIME + way];
    }
    return sums;
}

static void add_calls(struct sums *sums, enum op_kind kind, uint64_t count)
{
    /* These are among the opens already. */
    sums->of[SUM_CALLS] += kind == OP_DUP || kind == OP_FILENO || kind == OP_FDOPEN ? 0 : count;
    sums->of[SUM_OPENS] += kind == OP_OPEN ? count : 0;
    sums->of[SUM_STATS] += kind == OP_STAT ? count : 0;
    sums->of[SUM_MAPPINGS] += kind == OP_MMAP ? count : 0;
    if (kind <= OP_WRITE)
        sums->of[SUM_TRANSFERS + kind] += count;
}

/* A record that was made from a trace says how large its calls were, but not of which variant. */
static void add_calls_by_size(struct sums *sums, const struct record *record)
{
    for (size_t i = 0; i < record->module->count; i++) {
        const struct counter *counter = &record->module->counters[i];
        unsigned bucket = (unsigned)counter->field - TALLY_SIZES;
        if (counter->rule == RULE_SUM && bucket < DIRECTIONS * SIZE_BUCKETS &&
            record->values[i].integer > 0)
            add_calls(sums, bucket / SIZE_BUCKETS, record->values[i].id);
    }
}

struct sums sums_of_record(const struct record *record)
{
    struct sums sums = {0};
    bool lacks_variants = false;
    for (size_t i = 0; i < record->module->count; i++) {
        const struct counter *counter = &record->module->counters[i];
        if (record->values[i].integer == 0)
            continue;
        uint64_t count = record->values[i].integer > 0 ? record->values[i].id : 0;
        if (counter->rule == RULE_CALLS || counter->rule == RULE_VARIANT ||
            counter->rule == RULE_OPENS) {
            add_calls(&sums, counter->field, count);
            lacks_variants |= counter->rule == RULE_VARIANT && count == 0;
        } else if (counter->rule == RULE_SUM &&
                   (unsigned)counter->field - TALLY_BYTES < DIRECTIONS) {
            sums.of[SUM_BYTES + counter->field - TALLY_BYTES] = count;
        } else if (counter->rule == RULE_TIME && counter->field != TALLY_NOTHING) {
            uint64_t time = nanoseconds_in(record->values[i].real);
            sums.of[SUM_TRANSFER_TIME + counter->field - TALLY_TIME] = time;
            sums.of[SUM_TIME] += time;
        }
    }
    if (lacks_variants && sums.of[SUM_CALLS] == 0)
        add_calls_by_size(&sums, record);
    return sums;
}

/* HDF5 and PnetCDF work through MPI-IO or POSIX, MPI-IO through POSIX or DFS, and DFS through
 * DAOS's objects. A log does not say which calls those were, so the lowest layer gives the bytes
 * and calls, and MPI-IO, which also waits for other ranks, gives the time. */
struct sums sums_over_modules(const struct sums by_module[DARSHAN_MODULES])
{
    struct sums total = by_module[MODULE_POSIX];
    for (size_t i = 0; i < SUM_FIELDS; i++)
        total.of[i] += max_u64(by_module[MODULE_DFS].of[i], by_module[MODULE_DAOS].of[i]);
    if (total.of[SUM_CALLS] == 0)
        total = by_module[MODULE_MPIIO];
    if (by_module[MODULE_MPIIO].of[SUM_TIME] > total.of[SUM_TIME])
        for (size_t i = SUM_TRANSFER_TIME; i <= SUM_TIME; i++)
            total.of[i] = by_module[MODULE_MPIIO].of[i];
    sums_add(&total, &by_module[MODULE_STDIO]);
    return total;
}

struct logged_rank {
    int64_t rank;
    struct sums *by_module[DARSHAN_MODULES]; /* NULL for one that it did not use */
};

static void add_to_rank(const struct record *record, void *ranks)
{
    struct logged_rank *rank = idmap_get(ranks, (uint64_t)record->rank);
    if (!rank) {
        rank = xcalloc(1, sizeof *rank);
        rank->rank = record->rank;
        require_memory(idmap_put(ranks, (uint64_t)record->rank, rank));
    }
    struct sums sums = sums_of_record(record);
    struct sums **sum = &rank->by_module[record->module->id];
    sums_add(*sum = *sum ?: xcalloc(1, sizeof sums), &sums);
}

static int compare_ranks(const void *left, const void *right)
{
    return (*(struct logged_rank *const *)left)->rank < (*(struct logged_rank *const *)right)->rank
               ? -1
               : 1;
}

void each_logged_rank(const struct io_job *job,
                      void (*take)(int64_t rank, const struct sums *sums, void *context),
                      void *context)
{
    struct idmap by_rank = {0};
    for (const struct module *module = NULL; (module = module_after(module));)
        if (module->traits & HAS_SUMS)
            each_record(job, module, add_to_rank, &by_rank);
    struct logged_rank **ranks = xcalloc(by_rank.count, sizeof(struct logged_rank *));
    for (size_t i = 0, position = 0; i < by_rank.count; i++)
        ranks[i] = idmap_next(&by_rank, &position);
    qsort(ranks, by_rank.count, sizeof(struct logged_rank *), compare_ranks);
    for (size_t i = 0; i < by_rank.count; free(ranks[i++])) {
        struct sums by_module[DARSHAN_MODULES];
        for (size_t id = 0; id < DARSHAN_MODULES; free(ranks[i]->by_module[id++]))
            by_module[id] = ranks[i]->by_module[id] ? *ranks[i]->by_module[id] : (struct sums){0};
        struct sums total = sums_over_modules(by_module);
        take(ranks[i]->rank, &total, context);
    }
    free(ranks);
    idmap_free(&by_rank);
}
