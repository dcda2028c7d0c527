#include "storage/counters/records.h"

#include "base/app/alloc.h"
#include "base/os/clock.h"
#include "storage/counters/datasets.h"
#include "storage/counters/heat_map.h"
#include "storage/record/daos_calls.h"

#include <stdlib.h>

struct workspace {
    const struct io_job *job;
    struct tally of_rank, of_all;
    struct record record;
    union counter_value values[MAX_COUNTERS];
};

static double seconds(uint64_t nanoseconds)
{
    return (double)nanoseconds / NS_PER_SECOND;
}

static bool is_lost_in_recounting(const struct io_job *job, const struct job_file *file,
                                  const struct counter *counter)
{
    return (counter->rule == RULE_SUM &&
            (counter->field == TALLY_OFF_WORD ||
             (counter->field == TALLY_OFF_BLOCK && !file->block_size))) ||
           ((counter->rule == RULE_FORM || counter->rule == RULE_DATASET) &&
            (!file->dataset || selects_by(job->selection, BY_MOMENTS)));
}

static void fill_record(struct workspace *work, const struct tally *tally,
                        const struct rank_comparison *ranks)
{
    struct record *record = &work->record;
    struct frequency strides[COMMON_VALUES], sizes[COMMON_VALUES];
    frequent_top(&tally->strides, strides, COMMON_VALUES);
    frequent_top(&tally->sizes, sizes, COMMON_VALUES);
    record->has_lower_bounds = false;
    const uint64_t *object = record->file->object ?: (const uint64_t[OBJECT_FACTS]){0};
    _Static_assert(OBJECT_HIGH == (int)CONTAINER_WORDS,
                   "a record ends with an object's first words");
    memcpy(work->values + record->module->count, object,
           (record->value_count - record->module->count) * sizeof *object);
    for (size_t i = 0; i < record->module->count; i++) {
        const struct counter *counter = &record->module->counters[i];
        size_t field = counter->field;
        uint64_t integer = 0;
        double real = 0, rank_count = ranks->count ? (double)ranks->count : 1;
        switch (counter->rule) {
        // clang-format off
        case RULE_VARIANT:             integer = tally->fields[TALLY_VARIANTS + i]; break;
        case RULE_FORM:
        case RULE_DATASET:             break;
        case RULE_UNKNOWN:             integer = UINT64_MAX; break;
        case RULE_OBJECT:              integer = object[field]; break;
        case RULE_OBJECT_TYPE:         integer = object[OBJECT_HIGH] >> OBJECT_TYPE_SHIFT; break;
        case RULE_OPENS:               integer = tally_opens(tally); break;
        case RULE_MEMORY_ALIGNMENT:    integer = MEMORY_ALIGNMENT; break;
        case RULE_FILE_ALIGNMENT:      integer = record->file->block_size ?: UINT64_MAX; break;
        case RULE_COMMON_STRIDE:       integer = strides[field].value; break;
        case RULE_COMMON_STRIDE_COUNT: integer = strides[field].count; break;
        case RULE_COMMON_SIZE:         integer = sizes[field].value; break;
        case RULE_COMMON_SIZE_COUNT:   integer = sizes[field].count; break;
        case RULE_RANK:                integer = (uint64_t)ranks->ends[field].rank; break;
        case RULE_RANK_BYTES:          integer = ranks->ends[field].bytes; break;
        case RULE_RANK_TIME:           real = seconds(ranks->ends[field].time); break;
        case RULE_TIME_VARIANCE:       real = ranks->time.squares / rank_count; break;
        case RULE_BYTES_VARIANCE:      real = ranks->bytes.squares / rank_count; break;
        // clang-format on
        default:
            integer = tally->fields[field];
            real = seconds(integer);
        }
        work->values[i] = is_real(counter) ? (union counter_value){.real = real}
                                           : (union counter_value){.integer = (int64_t)integer};
        record->has_lower_bounds |=
            counter->rule == RULE_COMMON_SIZE && (tally->sizes.floor || tally->strides.floor);
    }
    if (record->file->dataset && record->module->traits & IS_FORMAT)
        dataset_fill_counters(record, work->values);
    for (size_t i = 0; work->job && work->job->lacks_alignment && i < record->module->count; i++)
        if (is_lost_in_recounting(work->job, record->file, &record->module->counters[i]))
            work->values[i] = unknown_value(&record->module->counters[i]);
}

void counters_of_tally(const struct module *module, const struct job_file *file,
                       const struct tally *tally, union counter_value values[MAX_COUNTERS])
{
    struct workspace *work = xcalloc(1, sizeof *work);
    work->record =
        (struct record){module, file, .values = work->values, .value_count = module->count};
    fill_record(work, tally, &(struct rank_comparison){0});
    memcpy(values, work->values, sizeof work->values);
    free(work);
}

static void add_entry(struct tally *tally, const struct entry *entry)
{
    tally_add(tally, cursor_over(entry->data, entry->size), (uint64_t)entry->shift, true);
}

/* Adds up the entries of the first one's rank, and gives the entry after them. */
static const struct entry *tally_rank(struct tally *tally, const struct entry *first,
                                      const struct entry *end)
{
    tally_clear(tally);
    const struct entry *entry = first;
    for (; entry < end && entry->rank == first->rank; entry++)
        add_entry(tally, entry);
    return entry;
}

static bool reduce_if_shared(struct workspace *work, const struct entry *first,
                             const struct entry *end, int64_t rank_count)
{
    if (rank_count < 2 || end - first < rank_count || first->rank == SHARED_RANK)
        return false;
    struct rank_comparison ranks = {0};
    for (const struct entry *entry = first, *next; entry < end; entry = next) {
        next = tally_rank(&work->of_rank, entry, end);
        struct rank_comparison one = rank_comparison_of(entry->rank, &work->of_rank);
        if (tally_has_success(&work->of_rank))
            rank_comparison_add(&ranks, &one);
    }
    if ((int64_t)ranks.count < rank_count)
        return false;
    tally_clear(&work->of_all);
    for (const struct entry *entry = first; entry < end; entry++)
        add_entry(&work->of_all, entry);
    work->record.rank = SHARED_RANK;
    fill_record(work, &work->of_all, &ranks);
    return true;
}

void each_record(const struct io_job *job, const struct module *module, record_taker *take,
                 void *context)
{
    const struct entries *entries = &job->entries[module->id];
    for (size_t i = 0; !entries->are_tallies && i < entries->count; i++) {
        const struct entry *entry = &entries->items[i];
        union counter_value bins[HEAT_MAP_MOST_WORDS];
        struct record record = {module, entry->file, entry->rank,
                                false,  entry->data, entry->size / sizeof *bins};
        if (entries->are_packed_heat) {
            record.values = bins;
            record.value_count = heat_map_unpack(job, entry, bins);
        }
        take(&record, context);
    }
    if (!entries->are_tallies)
        return;
    struct workspace *work = xcalloc(1, sizeof *work);
    work->job = job;
    work->record =
        (struct record){module, .values = work->values, .value_count = module_fixed_words(module)};
    for (size_t start = 0, stop = 0; start < entries->count; start = stop) {
        const struct entry *entry = &entries->items[start];
        while (stop < entries->count && entries->items[stop].file == entry->file)
            stop++;
        const struct entry *end = &entries->items[stop];
        work->record.file = entry->file;
        if (reduce_if_shared(work, entry, end, job->rank_count)) {
            take(&work->record, context);
            continue;
        }
        while (entry < end) {
            const struct rank_comparison *ranks =
                entry->rank == SHARED_RANK ? ranks_of(entry) : &(struct rank_comparison){0};
            work->record.rank = entry->rank;
            entry = tally_rank(&work->of_rank, entry, end);
            if (!tally_has_success(&work->of_rank))
                continue;
            fill_record(work, &work->of_rank, ranks);
            take(&work->record, context);
        }
    }
    free(work);
}

void state_lower_bounds(struct io_job *job)
{
    messages_add(&job->gaps,
                 "where a file had over %d different sizes or strides, the counts of its commonest "
                 "are lower bounds",
                 FREQUENT_CAPACITY);
}
