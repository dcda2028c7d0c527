/* The table of HDF5's datasets and netCDF's variables. */
#include "storage/counters/datasets.h"
#include "base/app/alloc.h"
#include "storage/counters/usage.h"
#include "tables/dump.h"

#include <stdlib.h>

static const struct column columns[] = {
    {"file", TEXTS},
    {"dataset", TEXTS},
    {"shape", TEXTS},
    {"chunks", TEXTS},
    {"filters", TEXTS},
    {"reads", NUMBERS},
    {"writes", NUMBERS},
    {"bytes_read", NUMBERS},
    {"bytes_written", NUMBERS},
    {"time_ns", NUMBERS},
    {"reads_beneath", NUMBERS},
    {"writes_beneath", NUMBERS},
    {"bytes_read_beneath", NUMBERS},
    {"bytes_written_beneath", NUMBERS},
    {"opens", NUMBERS},
    {"element_size", NUMBERS},
    {"cache_size", NUMBERS},
    {"module", TEXTS},
    {"job", NUMBERS},
};

/* A log has no shape, unless that has one dimension, and only five dimensions of a chunk. */
static struct dataset_layout layout_in_log(const struct file_usage *usage)
{
    uint64_t facts[DATASET_SHAPES] = {0};
    for (size_t i = 0; i < usage->module->count; i++) {
        const struct counter *counter = &usage->module->counters[i];
        if (counter->rule == RULE_DATASET && counter->field < DATASET_SHAPES)
            facts[counter->field] = usage->values[i].integer > 0 ? usage->values[i].id : 0;
    }
    struct dataset_layout layout = {
        facts[DATASET_ELEMENT_SIZE], .is_record = facts[DATASET_IS_RECORD],
        .rank = min_u64(facts[DATASET_RANK], MAX_RANK), .shape = {facts[DATASET_POINTS]}};
    for (size_t i = 0; layout.rank <= DATASET_SHAPES - DATASET_CHUNK && i < layout.rank; i++)
        layout.chunks[layout.rank - 1 - i] = facts[DATASET_CHUNK + i];
    return layout;
}

static void list_dataset(const struct file_usage *usage, void *context)
{
    struct dumping *dumping = context;
    const struct dataset *dataset = usage->file->dataset;
    struct dataset_layout layout = {0};
    uint64_t sums[ACCESS_WIDTH] = {0};
    struct bytes shape = {0}, chunks = {0}, filters = {0};
    if (usage->values)
        layout = layout_in_log(usage);
    if (usage->values ? layout.rank + layout.is_record <= 1
                      : dataset && layout_decode(dataset->layout, &layout))
        shape_format(&shape, layout.shape, layout.rank);
    if (layout.chunks[0])
        shape_format(&chunks, layout.chunks, layout.rank);
    filters_format(&filters, &layout);
    accesses_add_up(usage->file, usage->module, UINT32_MAX, sums);
    struct dataset_name name = dataset_name_of(usage->file);
    char *file = xstrndup(name.file, (size_t)name.file_length);
    const uint64_t *fields = usage->fields;
    bool has_accesses = dataset && !selects_by(dumping->job->selection, BY_MOMENTS);
    const struct cell cells[COUNT_OF(columns)] = {
        text_cell(file),
        text_cell(name.dataset),
        text_cell((char *)shape.data),
        text_cell((char *)chunks.data),
        text_cell((char *)filters.data),
        count_cell(fields[TALLY_CALLS + OP_READ]),
        count_cell(fields[TALLY_CALLS + OP_WRITE]),
        count_cell(fields[TALLY_BYTES + OP_READ]),
        count_cell(fields[TALLY_BYTES + OP_WRITE]),
        count_cell(usage_time(usage) + fields[TALLY_FAILED_TIME]),
        count_cell_if(has_accesses, sums[ACCESS_CALLS_BENEATH + OP_READ]),
        count_cell_if(has_accesses, sums[ACCESS_CALLS_BENEATH + OP_WRITE]),
        count_cell_if(has_accesses, sums[ACCESS_BYTES_BENEATH + OP_READ]),
        count_cell_if(has_accesses, sums[ACCESS_BYTES_BENEATH + OP_WRITE]),
        count_cell(fields[TALLY_CALLS + OP_OPEN]),
        count_cell_if(layout.element_size, layout.element_size),
        count_cell_if(dataset && layout.chunks[0], layout.cache_size),
        text_cell(usage->module->name),
        count_cell(dumping->job_number)};
    give_row(&dumping->rows, cells);
    free(file);
    bytes_free(&shape);
    bytes_free(&chunks);
    bytes_free(&filters);
}

static void list_datasets(struct dumping *dumping)
{
    for (const struct module *module = NULL; (module = module_after(module));)
        if (module->traits & IS_OF_DATASETS)
            each_usage(dumping->job, module, list_dataset, dumping);
}

const struct dump datasets_dump = {"datasets", COLUMNS(columns), .list_job = list_datasets,
                                   .order = "time_ns"};
