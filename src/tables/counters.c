/* The tables of Darshan's counters, and of what is derived from them. */
#include "base/app/alloc.h"
#include "storage/counters/counter_rows.h"
#include "storage/counters/totals.h"
#include "tables/cell_text.h"
#include "tables/dump.h"

#include <float.h>

static const struct column counter_columns[] = {
    {"module", TEXTS}, {"rank", NUMBERS}, {"record_id", TEXTS}, {"counter", TEXTS},
    {"value", REALS},  {"file", TEXTS},   {"mount", TEXTS},     {"fs_type", TEXTS},
    {"job", NUMBERS},  {"exact", TEXTS},
};

struct counter_lister {
    struct row_sink *rows;
    struct cell *cells;
    size_t name_column; /* the value's follows */
    size_t exact_column;
};

static void list_counter(const struct counter_row *row, void *context)
{
    const struct counter_lister *lister = context;
    lister->cells[lister->name_column] = text_cell(row->name);
    lister->cells[lister->name_column + 1] = row->form == SHOWN_TEXT   ? text_cell(row->text)
                                             : row->form == SHOWN_REAL ? real_cell(row->value.real)
                                             : row->form == SHOWN_UNSIGNED
                                                 ? count_cell(row->value.id)
                                                 : integer_cell(row->value.integer);
    /* A data frame holds all values as reals, which would lose these. */
    const struct cell *value = &lister->cells[lister->name_column + 1];
    uint64_t size =
        value->kind == CELL_INTEGER && value->integer < 0 ? 0 - value->count : value->count;
    char digits[NUMBER_MAX_SIZE];
    bool is_lost = value->kind == CELL_TEXT || (row->form < SHOWN_REAL && size >> DBL_MANT_DIG);
    lister->cells[lister->exact_column] = text_cell(is_lost ? cell_text(value, digits) : NULL);
    give_row(lister->rows, lister->cells);
}

static void list_record(const struct record *record, void *context)
{
    struct dumping *dumping = context;
    struct record_place place;
    record_locate(dumping->job, record, &place);
    struct short_text id = id_text(record->file->id);
    struct cell cells[COUNT_OF(counter_columns)] = {
        text_cell(record->module->name), integer_cell(record->rank), text_cell(id.text),
        [5] = text_cell(place.name),     text_cell(place.mount),     text_cell(place.type),
        count_cell(dumping->job_number)};
    each_counter(record, list_counter, &(struct counter_lister){&dumping->rows, cells, 3, 9});
    if (record->has_lower_bounds)
        state_lower_bounds(dumping->job);
}

static void list_counters(struct dumping *dumping)
{
    for (const struct module *module = NULL; (module = module_after(module));)
        each_record(dumping->job, module, list_record, dumping);
}

static const struct column total_columns[] = {
    {"module", TEXTS}, {"counter", TEXTS}, {"value", REALS}, {"job", NUMBERS}, {"exact", TEXTS}};

static void list_totals(struct dumping *dumping)
{
    struct totals totals;
    for (const struct module *module = NULL; (module = module_after(module));) {
        struct cell cells[COUNT_OF(total_columns)] = {
            text_cell(module->name), [3] = count_cell(dumping->job_number)};
        if (module_totals(dumping->job, module, &totals))
            each_counter(&(struct record){module, .values = totals.sums}, list_counter,
                         &(struct counter_lister){&dumping->rows, cells, 1, 4});
    }
}

static const struct column perf_columns[] = {
    {"module", TEXTS},
    {"total_bytes", NUMBERS},
    {"slowest_rank", NUMBERS},
    {"slowest_rank_io_time", REALS},
    {"slowest_rank_meta_only_time", REALS},
    {"slowest_rank_rw_only_time", REALS},
    {"shared_time_by_slowest", REALS},
    {"agg_time_by_slowest", REALS},
    {"agg_perf_by_slowest", REALS},
    {"job", NUMBERS},
    {"times", TEXTS},
};

static void list_perf(struct dumping *dumping)
{
    struct performance result;
    for (const struct module *module = NULL; (module = module_after(module));)
        if (module_performance(dumping->job, module, &result))
            give_row(&dumping->rows,
                     (struct cell[]){
                         text_cell(module->name), integer_cell(result.bytes),
                         integer_cell(result.slowest_rank), real_cell(result.slowest.total),
                         real_cell(result.slowest.meta), real_cell(result.slowest.transfer),
                         real_cell(result.shared_time), real_cell(result.time),
                         real_cell(result.mebibytes_per_second), count_cell(dumping->job_number),
                         text_cell(result.is_added_over_threads ? "added over threads" : NULL)});
}

const struct dump counters_dump = {"counters", COLUMNS(counter_columns), .list_job = list_counters};
const struct dump totals_dump = {"totals", COLUMNS(total_columns), .list_job = list_totals};
const struct dump perf_dump = {"perf", COLUMNS(perf_columns), .list_job = list_perf};
