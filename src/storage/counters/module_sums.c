#include "storage/counters/module_sums.h"

#include "base/app/alloc.h"

struct adding {
    struct module_sums *sums;
    int sizes[COMMON_VALUES], counts[COMMON_VALUES]; /* positions, or -1 */
};

static void count_size(struct module_sums *sums, uint64_t size, uint64_t count)
{
    struct common_size *common = idmap_get(&sums->sizes, size);
    if (!common)
        require_memory(
            idmap_put(&sums->sizes, size, common = pool_take(&sums->pool, sizeof *common)));
    *common = (struct common_size){size, common->count + count};
}

static void add_record(const struct record *record, void *context)
{
    struct adding *work = context;
    for (size_t i = 0; i < record->module->count; i++) {
        const struct counter *counter = &record->module->counters[i];
        union counter_value *sum = &work->sums->values[i], value = record->values[i];
        if (counter->rule == RULE_TIME)
            sum->real += value.real;
        else if (adds_up(counter))
            sum->id = sum->integer < 0 || value.integer < 0 ? UINT64_MAX : sum->id + value.id;
    }
    for (size_t i = 0; i < COMMON_VALUES && work->counts[i] >= 0; i++)
        if (record->values[work->counts[i]].integer > 0)
            count_size(work->sums, record->values[work->sizes[i]].id,
                       record->values[work->counts[i]].id);
    work->sums->has_lower_bounds |= record->has_lower_bounds;
}

/* HDF5 and PnetCDF follow each size with the shape of the access. */
static int find_size(const struct module *module, unsigned place)
{
    char ending[] = "_ACCESS1_ACCESS";
    ending[strlen("_ACCESS")] = (char)('1' + place);
    for (size_t i = 0; i < module->count; i++)
        if (strstr(module->counters[i].name, ending))
            return (int)i;
    return -1;
}

void module_sums_add(struct module_sums *sums, const struct io_job *job,
                     const struct module *module)
{
    if (job->entries[module->id].count == 0)
        return;
    struct adding work = {.sums = sums};
    for (unsigned i = 0; i < COMMON_VALUES; i++) {
        work.sizes[i] = find_size(module, i);
        work.counts[i] = work.sizes[i] < 0 ? -1 : module_find(module, RULE_COMMON_SIZE_COUNT, i);
    }
    each_record(job, module, add_record, &work);
    struct performance performance;
    struct file_count files[FILE_CATEGORIES];
    module_performance(job, module, &performance);
    module_file_counts(job, module, files);
    sums->job_count++;
    sums->bytes = (int64_t)((uint64_t)sums->bytes + (uint64_t)performance.bytes);
    sums->time = performance.time > sums->time ? performance.time : sums->time;
    for (size_t i = 0; i < FILE_CATEGORIES; i++) {
        struct file_count *sum = &sums->files[i];
        sum->files += files[i].files;
        sum->bytes = (int64_t)((uint64_t)sum->bytes + (uint64_t)files[i].bytes);
        if (sums->job_count == 1 || files[i].max_offset > sum->max_offset)
            sum->max_offset = files[i].max_offset;
    }
}

void module_common_sizes(const struct module_sums *sums, struct common_size top[COMMON_VALUES])
{
    memset(top, 0, COMMON_VALUES * sizeof *top);
    size_t position = 0;
    for (const struct common_size *next; (next = idmap_next(&sums->sizes, &position));) {
        struct common_size held = *next;
        for (struct common_size *place = top; place < top + COMMON_VALUES; place++) {
            if (held.count > place->count ||
                (held.count == place->count && held.size > place->size)) {
                struct common_size lower = *place;
                *place = held;
                held = lower;
            }
        }
    }
}

void module_sums_free(struct module_sums *sums)
{
    idmap_free(&sums->sizes);
    pool_free(&sums->pool);
}
