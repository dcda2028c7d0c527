#include "storage/counters/totals.h"

#include "base/app/alloc.h"

#include <stdlib.h>

static union counter_value value_of(const struct record *record, enum counter_rule rule,
                                    unsigned field)
{
    int position = module_find(record->module, rule, field);
    return position < 0 ? (union counter_value){0} : record->values[position];
}

static int64_t wrapping_sum(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

int64_t record_bytes(const struct record *record)
{
    return wrapping_sum(value_of(record, RULE_SUM, TALLY_BYTES + OP_READ).integer,
                        value_of(record, RULE_SUM, TALLY_BYTES + OP_WRITE).integer);
}

struct rank_times record_times(const struct record *record)
{
    double read = value_of(record, RULE_TIME, TALLY_TIME + OP_READ).real;
    double write = value_of(record, RULE_TIME, TALLY_TIME + OP_WRITE).real;
    double meta = value_of(record, RULE_TIME, TALLY_META_TIME).real;
    return (struct rank_times){meta + read + write, meta, read + write};
}

static bool ranks_below(const union counter_value *list, size_t place, int64_t value, int64_t count)
{
    int64_t held = list[place + COMMON_VALUES].integer;
    return held < count || (held == count && list[place].integer <= value);
}

/* Only four values go on from each step, so some are lost, as they are in Darshan. Each list has
 * its values, then their counts. */
static void merge_common(union counter_value *sum, const union counter_value *more)
{
    bool is_merged[COMMON_VALUES] = {0};
    for (size_t i = 0; i < COMMON_VALUES; i++) {
        for (size_t k = 0; k < COMMON_VALUES; k++) {
            if (sum[k].integer != more[i].integer)
                continue;
            sum[k + COMMON_VALUES].integer =
                wrapping_sum(sum[k + COMMON_VALUES].integer, more[i + COMMON_VALUES].integer);
            is_merged[i] = true;
        }
    }
    for (size_t i = 0; i < COMMON_VALUES && (is_merged[i] || more[i].integer); i++) {
        size_t place = 0;
        while (place < COMMON_VALUES &&
               !ranks_below(sum, place, more[i].integer, more[i + COMMON_VALUES].integer))
            place++;
        if (is_merged[i])
            continue;
        if (place == COMMON_VALUES)
            return;
        for (size_t half = 0; half <= COMMON_VALUES; half += COMMON_VALUES) {
            memmove(&sum[half + place + 1], &sum[half + place],
                    (COMMON_VALUES - 1 - place) * sizeof *sum);
            sum[half + place] = more[half + i];
        }
    }
}

/* Ranks are compared only while all the records are of one file. */
static void merge_rank(struct totals *totals, const struct record *record, size_t time_position)
{
    const struct module *module = record->module;
    enum rank_end end = module->counters[time_position].field;
    int rank = module_find(module, RULE_RANK, end),
        bytes = module_find(module, RULE_RANK_BYTES, end);
    invariant(rank >= 0 && bytes >= 0);
    union counter_value *sum = totals->sums;
    bool is_shared = record->rank == SHARED_RANK;
    double time = is_shared ? record->values[time_position].real : record_times(record).total;
    if (totals->has_several_files) {
        sum[rank].integer = sum[bytes].integer = -1;
        sum[time_position].real = 0;
    } else if (totals->record_count == 1 ||
               (end == FASTEST ? time < sum[time_position].real : time > sum[time_position].real)) {
        sum[rank].integer = is_shared ? record->values[rank].integer : record->rank;
        sum[bytes].integer = is_shared ? record->values[bytes].integer : record_bytes(record);
        sum[time_position].real = time;
    }
}

static void merge_max_time(union counter_value *sums, const struct record *record, size_t position)
{
    unsigned size_field = record->module->counters[position].field + DIRECTIONS;
    int size = module_find(record->module, RULE_SIZE_OF_MAX_TIME, size_field);
    sums[position] = record->values[position];
    if (size >= 0)
        sums[size] = record->values[size];
}

static void merge_counter(struct totals *totals, const struct record *record, size_t position)
{
    const struct counter *counter = &record->module->counters[position];
    union counter_value *sum = &totals->sums[position], value = record->values[position];
    switch (counter->rule) {
    case RULE_SUM:
    case RULE_CALLS:
    case RULE_VARIANT:
    case RULE_FORM:
    case RULE_OPENS: /* -1 stands for a counter that was not kept */
        sum->integer =
            sum->integer < 0 || value.integer < 0 ? -1 : wrapping_sum(sum->integer, value.integer);
        break;
    case RULE_MAX:
        sum->integer = value.integer > sum->integer ? value.integer : sum->integer;
        break;
    case RULE_UNKNOWN:
    case RULE_LAST:
    case RULE_DATASET:
    case RULE_ID:
    case RULE_OBJECT:
    case RULE_OBJECT_TYPE:
    case RULE_MEMORY_ALIGNMENT:
    case RULE_FILE_ALIGNMENT:
        *sum = value;
        break;
    case RULE_COMMON_STRIDE:
    case RULE_COMMON_SIZE:
        if (counter->field == 0)
            merge_common(sum, &record->values[position]);
        break;
    case RULE_START:
        sum->real =
            value.real > 0 && (sum->real == 0 || value.real < sum->real) ? value.real : sum->real;
        break;
    case RULE_END:
        sum->real = value.real > sum->real ? value.real : sum->real;
        break;
    case RULE_TIME:
        sum->real += value.real;
        break;
    case RULE_MAX_TIME:
        if (value.real > sum->real)
            merge_max_time(totals->sums, record, position);
        break;
    case RULE_RANK_TIME:
        merge_rank(totals, record, position);
        break;
    default: /* it follows another counter, or has no total */
        break;
    }
}

void totals_add(struct totals *totals, const struct record *record)
{
    if (totals->record_count++ == 0)
        totals->first_file = record->file;
    totals->has_several_files |= record->file != totals->first_file;
    totals->has_lower_bounds |= record->has_lower_bounds;
    for (size_t i = 0; i < record->module->count; i++)
        merge_counter(totals, record, i);
}

static void take_for_totals(const struct record *record, void *totals)
{
    totals_add(totals, record);
}

bool module_totals(struct io_job *job, const struct module *module, struct totals *totals)
{
    *totals = (struct totals){0};
    if (module->traits & HAS_TOTALS)
        each_record(job, module, take_for_totals, totals);
    if (totals->has_lower_bounds)
        state_lower_bounds(job);
    return totals->record_count > 0;
}

struct timing {
    struct performance *performance;
    size_t record_count;
    struct idmap ranks; /* of struct timed_rank */
    struct pool pool;
};

struct timed_rank {
    int64_t rank;
    struct rank_times times;
};

static void take_for_timing(const struct record *record, void *context)
{
    struct timing *timing = context;
    timing->record_count++;
    timing->performance->bytes = wrapping_sum(timing->performance->bytes, record_bytes(record));
    if (record->rank < 0) {
        timing->performance->shared_time += value_of(record, RULE_RANK_TIME, SLOWEST).real;
        return;
    }
    struct timed_rank *rank = idmap_get(&timing->ranks, (uint64_t)record->rank);
    if (!rank) {
        rank = pool_take(&timing->pool, sizeof *rank);
        rank->rank = record->rank;
        require_memory(idmap_put(&timing->ranks, (uint64_t)record->rank, rank));
    }
    struct rank_times times = record_times(record);
    rank->times.total += times.total;
    rank->times.meta += times.meta;
    rank->times.transfer += times.transfer;
}

bool module_performance(const struct io_job *job, const struct module *module,
                        struct performance *performance)
{
    *performance = (struct performance){0};
    struct timing timing = {.performance = performance};
    if (module->traits & HAS_TOTALS)
        each_record(job, module, take_for_timing, &timing);
    size_t position = 0;
    for (const struct timed_rank *rank; (rank = idmap_next(&timing.ranks, &position));) {
        double slowest = performance->slowest.total;
        if (rank->times.total > slowest ||
            (rank->times.total == slowest && rank->rank < performance->slowest_rank)) {
            performance->slowest = rank->times;
            performance->slowest_rank = rank->rank;
        }
    }
    performance->time = performance->slowest.total + performance->shared_time;
    performance->is_added_over_threads =
        job->has_threads || performance->slowest.total > job->run_time + 1;
    if (performance->time != 0)
        performance->mebibytes_per_second =
            (double)performance->bytes / (1 << 20) / performance->time;
    idmap_free(&timing.ranks);
    pool_free(&timing.pool);
    return timing.record_count > 0;
}

struct file_use {
    int64_t bytes[DIRECTIONS], max_offset;
    uint64_t records; /* a shared one counts double */
};

static void take_for_counts(const struct record *record, void *uses)
{
    struct file_use *use = (struct file_use *)uses + record->file->position;
    use->records += record->rank == SHARED_RANK ? 2 : 1;
    for (unsigned way = 0; way < DIRECTIONS; way++) {
        int64_t offset = value_of(record, RULE_MAX, TALLY_MAX_BYTE + way).integer;
        use->bytes[way] =
            wrapping_sum(use->bytes[way], value_of(record, RULE_SUM, TALLY_BYTES + way).integer);
        use->max_offset = offset > use->max_offset ? offset : use->max_offset;
    }
}

void module_file_counts(const struct io_job *job, const struct module *module,
                        struct file_count counts[FILE_CATEGORIES])
{
    struct file_use *uses = xcalloc(job->file_count, sizeof *uses);
    bool has_offsets = module_find(module, RULE_MAX, TALLY_MAX_BYTE) >= 0;
    each_record(job, module, take_for_counts, uses);
    memset(counts, 0, FILE_CATEGORIES * sizeof *counts);
    for (const struct file_use *use = uses; use < uses + job->file_count; use++) {
        bool is_read = use->bytes[OP_READ] > 0, is_written = use->bytes[OP_WRITE] > 0;
        const bool belongs[FILE_CATEGORIES] = {use->records > 0,       is_read && !is_written,
                                               is_written && !is_read, is_read && is_written,
                                               use->records == 1,      use->records > 1};
        for (struct file_count *count = counts; count < counts + FILE_CATEGORIES; count++) {
            if (!belongs[count - counts])
                continue;
            count->files++;
            count->bytes =
                wrapping_sum(count->bytes, wrapping_sum(use->bytes[OP_READ], use->bytes[OP_WRITE]));
            count->max_offset = !has_offsets                          ? -1
                                : use->max_offset > count->max_offset ? use->max_offset
                                                                      : count->max_offset;
        }
    }
    free(uses);
}
