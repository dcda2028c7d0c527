#include "storage/counters/usage.h"

#include "base/app/alloc.h"
#include "base/os/clock.h"
#include "base/range.h"
#include "storage/counters/counter_rows.h"

#include <stdlib.h>

struct gathering {
    struct file_usage usage;
    char container[CONTAINER_TEXT_SIZE];
};

static uint64_t known_count(union counter_value value)
{
    return value.integer > 0 ? value.id : 0;
}

static void add_counter(struct gathering *work, size_t position, union counter_value value)
{
    const struct counter *counter = &work->usage.module->counters[position];
    uint64_t *fields = work->usage.fields;
    if (counter->rule == RULE_VARIANT && position < MAX_VARIANTS)
        fields[TALLY_VARIANTS + position] += known_count(value);
    if (counter->rule == RULE_MAX)
        fields[counter->field] = max_u64(fields[counter->field], known_count(value));
    else if (counter->rule == RULE_TIME)
        fields[counter->field] += nanoseconds_in(value.real);
    else if (counter->rule <= RULE_OPENS)
        fields[counter->field] += known_count(value);
}

/* A record of all ranks keeps only its slowest one apart. */
static void find_slowest(struct file_usage *usage, const union counter_value values[])
{
    int time = module_find(usage->module, RULE_RANK_TIME, SLOWEST);
    if (time >= 0)
        usage->slowest = (struct rank_load){
            values[module_find(usage->module, RULE_RANK, SLOWEST)].integer,
            nanoseconds_in(values[time].real),
            known_count(values[module_find(usage->module, RULE_RANK_BYTES, SLOWEST)])};
}

static void add_record(struct gathering *work, const struct entry *entry)
{
    const struct module *module = work->usage.module;
    const union counter_value *values = entry->data;
    work->usage.values = work->usage.values ?: values;
    for (size_t i = 0; i < module->count; i++)
        if (values[i].integer)
            add_counter(work, i, values[i]);
    if (module->traits & HAS_CONTAINER)
        work->usage.container = container_text(values + module->count, work->container);
    if (entry->rank == SHARED_RANK)
        find_slowest(&work->usage, values);
}

static void gather(struct gathering *work, const struct io_job *job, const struct entry *first,
                   const struct entry *end)
{
    struct file_usage *usage = &work->usage;
    bool are_tallies = job->entries[usage->module->id].are_tallies;
    if (usage->file->object && usage->module->traits & HAS_CONTAINER)
        usage->container = container_text(usage->file->object, work->container);
    for (const struct entry *entry = first; entry < end;) {
        uint64_t time = usage_time(usage), bytes = both_ways(usage, TALLY_BYTES);
        int32_t rank = entry->rank;
        if (are_tallies && rank == SHARED_RANK) {
            const struct rank_comparison *ranks = ranks_of(entry);
            usage->slowest = (struct rank_load){
                ranks->ends[SLOWEST].rank, ranks->ends[SLOWEST].time, ranks->ends[SLOWEST].bytes};
        }
        for (; entry < end && entry->rank == rank; entry++) {
            if (are_tallies)
                tally_add_counts(usage->fields, cursor_over(entry->data, entry->size));
            else
                add_record(work, entry);
            usage->is_nested &= entry->is_nested;
            usage->has_nested |= entry->is_nested;
        }
        struct rank_load load = {rank, usage_time(usage) - time,
                                 both_ways(usage, TALLY_BYTES) - bytes};
        if (rank == SHARED_RANK)
            usage->rank_count = (uint64_t)job->rank_count;
        else if (usage->rank_count++ == 0 || load.time > usage->slowest.time)
            usage->slowest = load;
    }
    usage->rank_count = min_u64(usage->rank_count, max_u64((uint64_t)job->rank_count, 1));
}

void each_usage(const struct io_job *job, const struct module *module, usage_taker *take,
                void *context)
{
    struct entries entries = job->entries[module->id];
    if (entries.count == 0)
        return;
    /* A log's records must keep their order, which its parser shows. */
    if (!entries.are_tallies) {
        entries.items = memcpy(xcalloc(entries.count, sizeof *entries.items), entries.items,
                               entries.count * sizeof *entries.items);
        io_job_group_by_file(job, &entries);
    }
    struct gathering *work = xcalloc(1, sizeof *work);
    for (size_t first = 0, end = 0; first < entries.count; first = end) {
        while (end < entries.count && entries.items[end].file == entries.items[first].file)
            end++;
        work->usage = (struct file_usage){module, entries.items[first].file, .container = "",
                                          .is_nested = true};
        gather(work, job, entries.items + first, entries.items + end);
        take(&work->usage, context);
    }
    free(work);
    if (!entries.are_tallies)
        free(entries.items);
}
