#include "report/files.h"

#include "base/app/alloc.h"
#include "formats/json.h"
#include "storage/counters/lustre.h"
#include "storage/counters/objects.h"

#include <stdlib.h>

enum {
    MOST_FILES = 10000,
    MOST_WITH_COUNTERS = 1000,
    MOST_TARGETS = 256,
};

struct detailing {
    struct file_table *table;
    const struct io_job *job;
};

static void free_row(void *item)
{
    struct file_row *row = item;
    free((char *)row->file.name);
    free((char *)row->file.container);
    free((char *)row->file.last_name);
    free(row->mount);
    free(row->type);
    free(row->counters);
    free(row->layout);
    free(row);
}

void file_table_begin(struct file_table *table, struct range window)
{
    *table = (struct file_table){{MOST_FILES, .free_item = free_row}, .plots.window = window};
}

void file_table_add(struct file_table *table, const struct file_sums *file)
{
    if (!top_k_wants(&table->rows, file->sums.of[SUM_TIME]))
        return;
    struct file_row *row = xcalloc(1, sizeof *row);
    row->file = *file;
    row->file.name = xstrdup(file->name);
    row->file.container = xstrdup(file->container);
    row->file.last_name = file->last_name ? xstrdup(file->last_name) : NULL;
    top_k_add(&table->rows, file->sums.of[SUM_TIME], row);
}

void file_table_choose(struct file_table *table)
{
    top_k_sort(&table->rows);
    for (size_t i = 0; i < table->rows.count; i++) {
        struct file_row *row = table->rows.items[i].item;
        const struct file_sums *file = &row->file;
        row->place = i;
        require_memory(
            idmap_put(&table->by_key, file_key_of(file->module, file->name, file->container), row));
    }
}

struct file_row *row_of_file(struct file_table *table, const struct module *module,
                             const struct job_file *file)
{
    if (file != table->latest_file || module != table->latest_module) {
        struct short_text label;
        char scratch[CONTAINER_TEXT_SIZE];
        table->latest_file = file;
        table->latest_module = module;
        table->latest_row = idmap_get(
            &table->by_key, file_key_of(module, file_label(file, module, &label),
                                        file->object ? container_text(file->object, scratch) : ""));
    }
    return table->latest_row;
}

struct file_row *row_of_record(const struct file_table *table, const struct io_job *job,
                               const struct record *record)
{
    struct record_place place;
    struct short_text label;
    const char *name = name_of_record(job, record, &place, &label);
    return idmap_get(&table->by_key, file_key_of(record->module, name, place.mount));
}

/* Some counters have no total, so a lone record's are taken as they are. */
static void add_counters(const struct record *record, void *context)
{
    const struct detailing *work = context;
    struct file_row *row = row_of_record(work->table, work->job, record);
    if (row && !row->mount && !*row->file.container) {
        const struct mount *mount = io_job_mount_of_file(work->job, record->file);
        row->mount = xstrdup(*mount->path == '/' ? mount->path : "");
        row->type = xstrdup(*mount->path == '/' ? mount->type : "");
    }
    if (!row || row->place >= MOST_WITH_COUNTERS)
        return;
    struct totals *totals = row->counters = row->counters ?: xcalloc(1, sizeof *totals);
    totals_add(totals, record);
    for (size_t i = 0; i < record->module->count; i++)
        if (totals->record_count == 1 && totals->sums[i].id == 0)
            totals->sums[i] = record->values[i];
}

static void add_layout(const struct record *record, void *context)
{
    static const enum module_id users[] = {MODULE_POSIX, MODULE_STDIO, MODULE_MPIIO};
    const struct detailing *work = context;
    size_t size = record->value_count * sizeof *record->values;
    for (size_t i = 0; i < COUNT_OF(users); i++) {
        struct file_row *row = row_of_file(work->table, module_with_id(users[i]), record->file);
        if (row && !row->layout)
            row->layout = memcpy(xcalloc(1, size), record->values, size);
    }
}

void file_table_add_job(struct file_table *table, const struct io_job *job)
{
    struct detailing work = {table, job};
    table->latest_file = NULL;
    for (const struct module *module = NULL; (module = module_after(module));)
        if (module->traits & HAS_SUMS)
            each_record(job, module, add_counters, &work);
    each_record(job, module_with_id(MODULE_LUSTRE), add_layout, &work);
}

void file_table_add_op(struct file_table *table, const struct interval *op)
{
    const struct file_row *row =
        is_transfer(&op->op->op) ? row_of_file(table, op->op->module, op->op->file) : NULL;
    if (row)
        plots_add(&table->plots, row->place, op);
}

/* Those that are 0 or unknown are left out. */
static void write_counters(const struct module *module, const struct totals *totals)
{
    json_begin_object("counters");
    for (size_t i = 0; i < module->count; i++) {
        const struct counter *counter = &module->counters[i];
        if (is_real(counter) && totals->sums[i].real > 0)
            json_real_if(counter->name, true, totals->sums[i].real);
        else if (!is_real(counter) && totals->sums[i].integer > 0 &&
                 totals->sums[i].id >> 53 == 0) /* an id would lose digits */
            json_count(counter->name, totals->sums[i].id);
    }
    json_end_object();
}

static void write_layout(const union counter_value layout[])
{
    int64_t count = layout[LUSTRE_COMPONENT_COUNT].integer;
    const union counter_value *component = layout + LUSTRE_COMPONENTS,
                              *targets = component + count * COMPONENT_WORDS;
    json_begin_array("stripes");
    for (; count-- > 0; component += COMPONENT_WORDS) {
        char pool[2 * sizeof *component + 1] = "";
        uint64_t stripes = component[COMPONENT_STRIPE_COUNT].id;
        memcpy(pool, &component[COMPONENT_POOL], sizeof pool - 1);
        json_begin_object(NULL);
        json_count("start", component[COMPONENT_START].id);
        json_count_if("end", component[COMPONENT_END].integer >= 0, component[COMPONENT_END].id);
        json_count("size", component[COMPONENT_STRIPE_SIZE].id);
        json_count("count", stripes);
        json_text("pool", pool);
        json_begin_array("targets");
        for (size_t i = 0; i < min_u64(stripes, MOST_TARGETS); i++)
            json_integer(NULL, targets[i].integer);
        json_end_array();
        json_end_object();
        targets += stripes;
    }
    json_end_array();
}

static void write_row(const struct file_table *table, const struct file_row *row)
{
    static const unsigned shown[] = {SUM_CALLS,
                                     SUM_OPENS,
                                     SUM_TRANSFERS + OP_READ,
                                     SUM_TRANSFERS + OP_WRITE,
                                     SUM_BYTES + OP_READ,
                                     SUM_BYTES + OP_WRITE,
                                     SUM_TIME,
                                     SUM_FAILURES};
    json_begin_object(NULL);
    json_text("file", row->file.name);
    json_text("module", row->file.module->name);
    json_text("container", row->file.container);
    json_count("jobs", row->file.job_count);
    json_count("processes", row->file.rank_count);
    json_count("lives", row->file.life_count);
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        json_count(sum_names[shown[i]], row->file.sums.of[shown[i]]);
    if (row->file.last_name)
        json_text("last_name", row->file.last_name);
    if (row->mount && *row->mount) {
        json_text("mount", row->mount);
        json_text("type", row->type);
    }
    if (row->counters)
        write_counters(row->file.module, row->counters);
    if (row->layout)
        write_layout(row->layout);
    plots_write(&table->plots, row->place);
    json_end_object();
}

void file_table_write(const struct file_table *table, const char *key)
{
    json_begin_object(key);
    json_count("count", table->rows.offered);
    json_count("with_counters", MOST_WITH_COUNTERS);
    json_begin_array("rows");
    for (size_t i = 0; i < table->rows.count; i++)
        write_row(table, table->rows.items[i].item);
    json_end_array();
    json_end_object();
}

void file_table_free(struct file_table *table)
{
    top_k_free(&table->rows);
    idmap_free(&table->by_key);
    plots_free(&table->plots);
}
