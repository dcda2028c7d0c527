#include "storage/select/divide.h"

#include "base/app/alloc.h"
#include "base/os/clock.h"
#include "base/text/text.h"
#include "storage/counters/sums.h"
#include "storage/read/ops.h"

#include <stdlib.h>

/* A record that is cut through. */
struct cut {
    const struct module *module;
    uint64_t untraced[DIRECTIONS]; /* bytes */
};

struct division {
    struct io_job *job;
    struct idmap cuts;
    struct pool pool;

    /* Of the current group of transfers. */
    struct transfer_group group;
    struct cut *cut;
    struct op *ops; /* the chosen ones */
    size_t op_count;
    struct tally tally;
};

static uint64_t key_of(const struct module *module, const struct job_file *file, int64_t rank)
{
    return ((uint64_t)file->position * MAX_MODULES + module->id) << 32 | (uint32_t)rank;
}

/* From its first call's start to its last one's end; all time, if it does not say. */
static struct range extent_of(const struct record *record)
{
    struct range extent = {UINT64_MAX, 0};
    for (size_t i = 0; i < record->module->count; i++) {
        unsigned rule = record->module->counters[i].rule;
        uint64_t time =
            rule == RULE_START || rule == RULE_END ? nanoseconds_in(record->values[i].real) : 0;
        if (time)
            extent = (struct range){min_u64(extent.start, time), max_u64(extent.end, time + 1)};
    }
    return range_is_empty(extent) ? (struct range){0, UINT64_MAX} : extent;
}

/* Returns whether it stays as it is. */
static bool sort_entry(struct division *work, const struct module *module,
                       const struct entry *entry)
{
    const struct io_job *job = work->job;
    bool is_tally = job->entries[module->id].are_tallies, is_shared = entry->rank == SHARED_RANK;
    struct record record = {module, entry->file, entry->rank, .values = entry->data};
    struct range extent = is_tally ? (struct range){0, UINT64_MAX} : extent_of(&record);
    struct range inside = range_overlap(extent, selection_time(job->selection));
    if (entry->file->is_left_out || range_is_empty(inside) ||
        selects_by(job->selection, 1 << BY_PHASE) ||
        !(is_shared ? job->ranks_left_out < job->rank_count || job->rank_count == 0
                    : selection_has_rank(job->selection, entry->rank)))
        return false;
    if (range_size(inside) == range_size(extent) && !(is_shared && job->ranks_left_out))
        return true;
    struct sums sums = is_tally ? sums_of_tally(entry) : sums_of_record(&record);
    uint64_t key = key_of(module, entry->file, entry->rank);
    struct cut *cut = idmap_get(&work->cuts, key) ?: pool_take(&work->pool, sizeof *cut);
    cut->module = module;
    for (size_t way = 0; way < DIRECTIONS; way++)
        cut->untraced[way] += sums.of[SUM_BYTES + way];
    require_memory(idmap_put(&work->cuts, key, cut));
    return false;
}

/* Darshan traces only reads and writes, and not how they were asked for. */
static bool is_shown_by_trace(const struct counter *counter)
{
    switch (counter->rule) {
    case RULE_CALLS:
        return counter->field < DIRECTIONS;
    case RULE_SUM:
        return counter->field != TALLY_OFF_WORD && counter->field != TALLY_OFF_BLOCK;
    case RULE_START:
        return counter->field - TALLY_FIRST_START < DIRECTIONS;
    case RULE_END:
        return counter->field - TALLY_LAST_END < DIRECTIONS;
    case RULE_TIME:
        return counter->field != TALLY_META_TIME;
    default:
        return counter->rule == RULE_MAX || counter->rule >= RULE_SIZE_OF_MAX_TIME;
    }
}

static int compare_ends(const void *left, const void *right)
{
    const struct op *a = left, *b = right;
    return (a->end > b->end) - (a->end < b->end);
}

static void end_group(struct division *work)
{
    const struct module *module = work->group.module;
    union counter_value values[MAX_COUNTERS];
    if (work->op_count == 0)
        return;
    qsort(work->ops, work->op_count, sizeof *work->ops, compare_ends);
    tally_clear(&work->tally);
    tally_fold(&work->tally, work->ops, work->op_count);
    free(work->ops);
    work->ops = NULL;
    work->op_count = 0;
    counters_of_tally(module, work->group.file, &work->tally, values);
    for (size_t i = 0; i < module->count; i++)
        if (!is_shown_by_trace(&module->counters[i]))
            values[i] = unknown_value(&module->counters[i]);
    io_job_add_record(work->job, module->id, (struct job_file *)work->group.file, work->group.rank,
                      values, module->count);
}

static void begin_group(const struct transfer_group *group, void *context)
{
    struct division *work = context;
    end_group(work);
    work->group = *group;
    work->cut = idmap_get(&work->cuts, key_of(group->module, group->file, group->rank))
                    ?: idmap_get(&work->cuts, key_of(group->module, group->file, SHARED_RANK));
}

static void take_segment(enum op_kind kind, uint64_t index, const struct segment *segment,
                         void *context)
{
    (void)index;
    struct division *work = context;
    struct op op = op_of_segment(kind, segment);
    if (!work->cut)
        return;
    work->cut->untraced[kind] -= min_u64(op.length, work->cut->untraced[kind]);
    if (selection_has_rank(work->job->selection, work->group.rank) &&
        log_selects_moment(work->job, &op))
        *APPEND(work->ops, work->op_count) = op;
}

static void state_untraced(struct division *work)
{
    struct io_job *job = work->job;
    struct sums by_module[MAX_MODULES] = {0};
    uint64_t counts[MAX_MODULES] = {0};
    size_t position = 0;
    for (const struct cut *cut; (cut = idmap_next(&work->cuts, &position));) {
        counts[cut->module->id] += cut->untraced[OP_READ] || cut->untraced[OP_WRITE];
        for (size_t way = 0; way < DIRECTIONS; way++)
            by_module[cut->module->id].of[SUM_BYTES + way] += cut->untraced[way];
    }
    for (const struct module *module = NULL; (module = module_after(module));)
        if (counts[module->id])
            messages_add(&job->gaps,
                         "%s: %s of %s, with %s read and %s written, may lie partly in the "
                         "selection, and no trace says how far; that is left out",
                         job->source, count_text(counts[module->id], "record").text, module->name,
                         size_text(by_module[module->id].of[SUM_BYTES + OP_READ]).text,
                         size_text(by_module[module->id].of[SUM_BYTES + OP_WRITE]).text);
    if (work->cuts.count)
        messages_add(&job->left_out, "opens and other calls on metadata, in the records that the "
                                     "selection cuts through");
}

void divide_records(struct io_job *job)
{
    struct division *work = xcalloc(1, sizeof *work);
    struct error error;
    work->job = job;
    for (const struct module *module = NULL; (module = module_after(module));) {
        struct entries *entries = &job->entries[module->id];
        if (!(module->traits & HAS_SUMS) || !io_job_selects_module(job, module))
            continue;
        size_t kept = 0;
        for (size_t i = 0; i < entries->count; i++)
            if (sort_entry(work, module, &entries->items[i]))
                entries->items[kept++] = entries->items[i];
        entries->count = kept;
    }
    if (!job->capture && work->cuts.count &&
        !job->each_transfer(job, &(struct transfer_observer){begin_group, take_segment, work},
                            &error))
        messages_add(job->damage, "%s", error.text);
    end_group(work);
    state_untraced(work);
    idmap_free(&work->cuts);
    pool_free(&work->pool);
    free(work);
}
