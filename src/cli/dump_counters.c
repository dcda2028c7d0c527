/* The tables of Darshan's counters, and of what is derived from them. */
#include "cli/darshan_text.h"
#include "cli/dump.h"
#include "io/totals.h"

struct counter_printer {
    struct table *table;
    const struct io_job *job;
    struct cell cells[8];
    bool has_lower_bounds;
};

static const struct column counter_columns[] = {
    {"module", false}, {"rank", true},  {"record_id", false}, {"counter", false},
    {"value", true},   {"file", false}, {"mount", false},     {"fs_type", false},
};

static struct cell value_cell(bool is_real, union counter_value value)
{
    return is_real ? real_cell(value.real) : integer_cell(value.integer);
}

static void state_lower_bounds(struct input *input, bool has_any)
{
    if (has_any)
        messages_add(&input->gaps,
                     "where a file had over %d different sizes or strides, the counts of its "
                     "commonest are lower bounds",
                     FREQUENT_CAPACITY);
}

static void print_counter(const char *name, bool is_real, union counter_value value, void *context)
{
    struct counter_printer *printer = context;
    printer->cells[3] = text_cell(name);
    printer->cells[4] = value_cell(is_real, value);
    table_print_row(printer->table, printer->cells);
}

static void begin_record(struct counter_printer *printer, const char *module, int64_t rank,
                         const struct short_text *id, const char *name)
{
    const struct mount *mount = io_job_mount_of(printer->job, name);
    const struct cell cells[] = {text_cell(module),      integer_cell(rank),
                                 text_cell(id->text),    [5] = text_cell(name),
                                 text_cell(mount->path), text_cell(mount->type)};
    memcpy(printer->cells, cells, sizeof cells);
}

static void print_record(const struct record *record, void *context)
{
    struct counter_printer *printer = context;
    const struct module *module = record->module;
    struct short_text id = id_text(record->file->id);
    begin_record(printer, module->name, record->rank, &id, record->file->name);
    for (size_t i = 0; i < module->count; i++)
        print_counter(module->counters[i].name, is_real(&module->counters[i]), record->values[i],
                      printer);
    printer->has_lower_bounds |= record->has_lower_bounds;
}

static void print_counters(struct input *input, struct table *table)
{
    struct counter_printer printer = {table, .job = &input->io};
    for (const struct module *module = NULL; (module = module_after(module));)
        each_record(&input->io, module, print_record, &printer);
    for (size_t i = 0; i < input->io.heat_map_count; i++) {
        const struct heat_map *map = &input->io.heat_maps[i];
        struct short_text id = id_text(map->id);
        begin_record(&printer, HEAT_MODULE_NAME, map->rank, &id, map->name);
        each_heat_counter(map, print_counter, &printer);
    }
    state_lower_bounds(input, printer.has_lower_bounds);
}

static bool print_counters_as_darshan(struct input *input, struct error *error)
{
    (void)error;
    darshan_print_header(&input->io);
    for (const struct module *module = NULL; (module = module_after(module));)
        state_lower_bounds(input, darshan_print_records(&input->io, module));
    darshan_print_heat_maps(&input->io);
    return true;
}

static const struct column total_columns[] = {
    {"module", false}, {"counter", false}, {"value", true}};

static void print_totals(struct input *input, struct table *table)
{
    struct totals totals;
    for (const struct module *module = NULL; (module = module_after(module));) {
        size_t count = module_totals(&input->io, module, &totals) ? module->count : 0;
        for (size_t i = 0; i < count; i++)
            table_print_row(
                table,
                (struct cell[]){text_cell(module->name), text_cell(module->counters[i].name),
                                value_cell(is_real(&module->counters[i]), totals.sum.values[i])});
        state_lower_bounds(input, totals.sum.has_lower_bounds);
    }
}

static bool print_totals_as_darshan(struct input *input, struct error *error)
{
    (void)error;
    darshan_print_header(&input->io);
    for (const struct module *module = NULL; (module = module_after(module));)
        darshan_print_totals(&input->io, module);
    return true;
}

static const struct column perf_columns[] = {
    {"module", false},
    {"total_bytes", true},
    {"slowest_rank", true},
    {"slowest_rank_io_time", true},
    {"slowest_rank_meta_only_time", true},
    {"slowest_rank_rw_only_time", true},
    {"shared_time_by_slowest", true},
    {"agg_time_by_slowest", true},
    {"agg_perf_by_slowest", true},
};

static void print_perf(struct input *input, struct table *table)
{
    struct performance result;
    for (const struct module *module = NULL; (module = module_after(module));)
        if (module_performance(&input->io, module, &result))
            table_print_row(
                table,
                (struct cell[]){text_cell(module->name), integer_cell(result.bytes),
                                integer_cell(result.slowest_rank), real_cell(result.slowest.total),
                                real_cell(result.slowest.meta), real_cell(result.slowest.transfer),
                                real_cell(result.shared_time), real_cell(result.time),
                                real_cell(result.mebibytes_per_second)});
}

static bool print_perf_as_darshan(struct input *input, struct error *error)
{
    (void)error;
    darshan_print_header(&input->io);
    for (const struct module *module = NULL; (module = module_after(module));)
        darshan_print_performance(&input->io, module);
    return true;
}

const struct dump counters_dump = {"counters", COLUMNS(counter_columns), print_counters,
                                   .print_as_darshan = print_counters_as_darshan};
const struct dump totals_dump = {"totals", COLUMNS(total_columns), print_totals,
                                 .print_as_darshan = print_totals_as_darshan};
const struct dump perf_dump = {"perf", COLUMNS(perf_columns), print_perf,
                               .print_as_darshan = print_perf_as_darshan};
