#include "storage/transform/merge.h"

#include "base/app/alloc.h"
#include "base/os/clock.h"
#include "base/range.h"
#include "storage/counters/heat_map.h"
#include "storage/counters/totals.h"
#include "storage/read/ops.h"

#include <stdlib.h>

struct merging {
    struct io_job *merged, *parts;
    size_t part_count;
    /* Of the part at hand. */
    int64_t first_rank;
    uint64_t shift;
    const struct transfer_observer *observer;
};

/* Steps through the parts: start with NULL. */
static struct io_job *next_part(struct merging *work, struct io_job *part)
{
    work->first_rank = part ? work->first_rank + part->rank_count : 0;
    part = part ? part + 1 : work->parts;
    if (part == work->parts + work->part_count)
        return NULL;
    work->shift = range_size((struct range){work->merged->start_date, part->start_date});
    return part;
}

static struct job_file *merged_file(struct merging *work, const struct job_file *file)
{
    return io_job_file_with(work->merged, file->id, file->name,
                            file->name ? strlen(file->name) : 0);
}

static void take_heat_map(struct merging *work, const struct record *record)
{
    struct heat heat = {0};
    heat_cover(&heat, work->merged->end_date - work->merged->start_date);
    heat_map_fold(&heat, record, work->shift);
    heat_map_add(work->merged, merged_file(work, record->file), record->rank + work->first_rank,
                 &heat);
}

static void take_record(const struct record *record, void *context)
{
    struct merging *work = context;
    const struct module *module = record->module;
    if (module->id == MODULE_HEATMAP) {
        take_heat_map(work, record);
        return;
    }
    bool is_shared = record->rank == SHARED_RANK;
    union counter_value *values =
        io_job_add_record(work->merged, module->id, merged_file(work, record->file),
                          is_shared ? SHARED_RANK : record->rank + work->first_rank, record->values,
                          record->value_count)
            ->data;
    for (size_t i = 0; i < module->count; i++) {
        enum counter_rule rule = module->counters[i].rule;
        if ((rule == RULE_START || rule == RULE_END) && values[i].real > 0)
            values[i].real += (double)work->shift / NS_PER_SECOND;
        if (rule == RULE_RANK && is_shared && values[i].integer >= 0)
            values[i].id += (uint64_t)work->first_rank;
    }
}

static struct record record_in(const struct module *module, const struct entry *entry)
{
    return (struct record){module, entry->file, entry->rank,
                           false,  entry->data, entry->size / sizeof(union counter_value)};
}

/* -1 if a record is of several ranks, whose own figures are gone. */
static double variance_of(const struct module *module, const struct entry entries[], size_t count,
                          bool is_of_time)
{
    double mean = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        struct record record = record_in(module, &entries[i]);
        if (record.rank == SHARED_RANK)
            return -1;
        double value = is_of_time ? record_times(&record).total : (double)record_bytes(&record),
               deviation = value - mean;
        mean += deviation / (double)(i + 1);
        squares += deviation * (value - mean);
    }
    return squares / (double)count;
}

/* Leaves the sum in the first. */
static void reduce(const struct module *module, struct entry entries[], size_t count)
{
    struct totals totals = {0};
    for (size_t i = 0; i < count; i++) {
        struct record record = record_in(module, &entries[i]);
        totals_add(&totals, &record);
    }
    for (size_t i = 0; i < module->count; i++)
        if (module->counters[i].rule == RULE_TIME_VARIANCE ||
            module->counters[i].rule == RULE_BYTES_VARIANCE)
            totals.sums[i].real =
                variance_of(module, entries, count, module->counters[i].rule == RULE_TIME_VARIANCE);
    memcpy(entries->data, totals.sums, module->count * sizeof *totals.sums);
    entries->rank = SHARED_RANK;
}

/* Darshan's tools expect a file to have either a record for each rank that used it, or one for all.
 */
static void reduce_shared_files(struct io_job *job, const struct module *module)
{
    struct entries *entries = &job->entries[module->id];
    io_job_group_by_file(job, entries);
    size_t kept = 0;
    for (size_t start = 0, end = 0; start < entries->count; start = end) {
        bool has_shared = false;
        for (; end < entries->count && entries->items[end].file == entries->items[start].file;
             end++)
            has_shared |= entries->items[end].rank == SHARED_RANK;
        size_t count = end - start;
        if (count > 1 && (has_shared || count == (size_t)job->rank_count)) {
            reduce(module, &entries->items[start], count);
            count = 1;
        }
        memmove(&entries->items[kept], &entries->items[start], count * sizeof *entries->items);
        kept += count;
    }
    entries->count = kept;
}

static void begin_group(const struct transfer_group *group, void *context)
{
    struct merging *work = context;
    struct transfer_group moved = *group;
    moved.file = merged_file(work, group->file);
    moved.rank += work->first_rank;
    work->observer->begin(&moved, work->observer->context);
}

static void take_segment(enum op_kind kind, uint64_t index, const struct segment *segment,
                         void *context)
{
    struct merging *work = context;
    struct segment moved = *segment;
    moved.start += (double)work->shift / NS_PER_SECOND;
    moved.end += (double)work->shift / NS_PER_SECOND;
    work->observer->take(kind, index, &moved, work->observer->context);
}

static bool each_merged_transfer(struct io_job *job, const struct transfer_observer *observer,
                                 struct error *error)
{
    struct merging *work = job->input;
    work->observer = observer;
    for (struct io_job *part = NULL; (part = next_part(work, part));)
        if (!each_transfer(part, &(struct transfer_observer){begin_group, take_segment, work},
                           error))
            return false;
    return true;
}

static void merge_facts(struct io_job *merged, const struct io_job *part)
{
    if (part->start_date && (!merged->start_date || part->start_date < merged->start_date))
        merged->start_date = part->start_date;
    merged->end_date = max_u64(merged->end_date, part->end_date);
    merged->run_time = (double)(merged->end_date - merged->start_date) / NS_PER_SECOND;
    merged->rank_count += part->rank_count;
    merged->incomplete |= part->incomplete;
    merged->has_thread_ids |= part->has_thread_ids;
    for (size_t i = 0; i < part->mount_count; i++)
        if (strcmp(io_job_mount_of(merged, part->mounts[i].path)->path, part->mounts[i].path) != 0)
            io_job_add_mount(merged, part->mounts[i].path, part->mounts[i].type);
    messages_add_all(&merged->gaps, &part->gaps);
}

void io_merge(struct io_job *merged, struct io_job parts[], size_t count, struct messages *losses)
{
    *merged = (struct io_job){parts->source,           parts->command,
                              .user = parts->user,     .id = parts->id,
                              .damage = parts->damage, .each_transfer = each_merged_transfer};
    struct merging *work = merged->input = pool_take(&merged->pool, sizeof *work);
    *work = (struct merging){merged, parts, .part_count = count};
    for (size_t i = 0; i < parts->metadata_count; i++)
        *APPEND(merged->metadata, merged->metadata_count) = parts->metadata[i];
    for (size_t i = 0; i < count; i++)
        merge_facts(merged, &parts[i]);

    for (struct io_job *part = NULL; (part = next_part(work, part));) {
        if (strcmp(part->command, merged->command) != 0 || part->id != merged->id ||
            part->user != merged->user)
            messages_add(losses, "the commands, job ids and users of all jobs but the first");
        for (size_t i = 0; i < part->foreign_module_count; i++)
            messages_add(losses, "the module %s, which weft cannot read and so cannot merge",
                         part->foreign_modules[i].name);
        for (size_t i = 0; i < part->file_count; i++)
            merged_file(work, part->files[i]);
        for (const struct module *module = NULL; (module = module_after(module));) {
            if (module->id != MODULE_APMPI)
                each_record(part, module, take_record, work);
            else if (part->entries[module->id].count > 0)
                messages_add(losses, "the module APMPI, whose figures are for one job's ranks");
        }
    }
    for (const struct module *module = NULL; (module = module_after(module));)
        if (module->traits & HAS_TOTALS)
            reduce_shared_files(merged, module);
}
