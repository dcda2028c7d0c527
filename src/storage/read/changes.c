#include "storage/read/changes.h"

#include "base/app/alloc.h"
#include "base/os/clock.h"
#include "store/format/hash.h"

#include <stdlib.h>

enum {
    MOST_FILES = 1000,
};

void storage_changes_add_job(struct io_job *job, size_t number, void *context)
{
    (void)number;
    struct storage_changes *changes = context;
    for (const struct module *module = NULL; (module = module_after(module));)
        if (module->traits & HAS_SUMS)
            module_sums_add(&changes->modules[changes->side][module->id], job, module);
}

/* Containers are left out of the key, so that runs in two of them can be compared. */
void storage_changes_add_file(const struct file_sums *file, void *context)
{
    struct storage_changes *changes = context;
    size_t length = strlen(file->name);
    uint64_t key = checksum_of(file->name, length) + file->module->id;
    struct file_change *change = idmap_get(&changes->by_key, key);
    if (!change) {
        change = pool_take(&changes->pool, sizeof *change);
        change->module = file->module;
        change->name = pool_copy(&changes->pool, file->name, length);
        *APPEND(changes->all_files, changes->file_count) = change;
        require_memory(idmap_put(&changes->by_key, key, change));
    }
    change->is_present[changes->side] = true;
    sums_add(&change->sums[changes->side], &file->sums);
    changes->failures[changes->side][file->module->id] += file->sums.of[SUM_FAILURES];
}

static void compare(struct storage_changes *changes, struct counter_change change,
                    const struct tolerance *tolerance)
{
    const uint64_t *values = change.values;
    if (change.is_time ? values[0] + values[1] == 0 : values[0] == values[1])
        return;
    change.is_tolerated = change.is_time ? is_time_tolerated(tolerance, values[0], values[1])
                                         : is_tolerated(tolerance, values[0], values[1], values[0]);
    *(change.is_time ? &changes->are_times_tolerated : &changes->are_counts_tolerated) &=
        change.is_tolerated;
    changes->is_same &= change.is_time;
    *APPEND(changes->counters, changes->counter_count) = change;
}

static void compare_module(struct storage_changes *changes, const struct module *module,
                           const struct tolerance *counts, const struct tolerance *times)
{
    for (size_t i = 0; i < module->count; i++) {
        const struct counter *counter = &module->counters[i];
        union counter_value a = changes->modules[0][module->id].values[i],
                            b = changes->modules[1][module->id].values[i];
        if (counter->rule == RULE_TIME)
            compare(changes,
                    (struct counter_change){module,
                                            counter->name,
                                            {nanoseconds_in(a.real), nanoseconds_in(b.real)},
                                            .is_time = true},
                    times);
        else if (adds_up(counter) && a.integer >= 0 && b.integer >= 0)
            compare(changes, (struct counter_change){module, counter->name, .values = {a.id, b.id}},
                    counts);
    }
    if (changes->is_recorded[0] && changes->is_recorded[1])
        compare(changes,
                (struct counter_change){
                    module, "failed calls",
                    .values = {changes->failures[0][module->id], changes->failures[1][module->id]}},
                counts);
}

/* Only what a log has too, unless both sides are recordings. */
static uint64_t size_of_change(const struct storage_changes *changes,
                               const struct file_change *change)
{
    bool are_recorded = changes->is_recorded[0] && changes->is_recorded[1];
    uint64_t size = 0;
    for (size_t field = SUM_OPENS; field < SUM_TRANSFER_TIME; field++)
        size += distance_between(change->sums[0].of[field], change->sums[1].of[field]);
    return size + (are_recorded ? distance_between(change->sums[0].of[SUM_CALLS],
                                                   change->sums[1].of[SUM_CALLS])
                                : 0);
}

static void keep_pooled(void *item)
{
    (void)item;
}

void storage_changes_finish(struct storage_changes *changes, const struct tolerance *counts,
                            const struct tolerance *times)
{
    changes->is_same = changes->are_counts_tolerated = changes->are_times_tolerated = true;
    for (const struct module *module = NULL; (module = module_after(module));)
        if (module->traits & HAS_SUMS)
            compare_module(changes, module, counts, times);
    changes->files = (struct top_k){MOST_FILES, .free_item = keep_pooled};
    for (size_t i = 0; i < changes->file_count; i++) {
        uint64_t size = size_of_change(changes, changes->all_files[i]);
        if (size > 0 && top_k_wants(&changes->files, size))
            top_k_add(&changes->files, size, changes->all_files[i]);
    }
    top_k_sort(&changes->files);
    changes->is_same &= changes->files.count == 0;
    changes->are_counts_tolerated &= changes->is_same || counts->is_given;
}

void storage_changes_free(struct storage_changes *changes)
{
    for (size_t side = 0; side < 2; side++)
        for (size_t id = 0; id < MAX_MODULES; id++)
            module_sums_free(&changes->modules[side][id]);
    top_k_free(&changes->files);
    idmap_free(&changes->by_key);
    free(changes->counters);
    free(changes->all_files);
    pool_free(&changes->pool);
}
