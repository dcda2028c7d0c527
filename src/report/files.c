#include "report/files.h"

#include "base/app/alloc.h"
#include "base/random.h"
#include "formats/json.h"
#include "storage/counters/counter_rows.h"
#include "storage/counters/objects.h"
#include "store/format/hash.h"

#include <stdlib.h>

enum {
    MOST_FILES = 10000,
    MOST_PLOTS = 400,
    MOST_POINTS = 200000,
    MOST_POINTS_IN_PLOT = 20000,
};

struct point {
    uint64_t start, duration, offset, length, rank, way;
};

struct file_row {
    struct file_sums file;
    struct point *points;
    size_t point_count;
    uint64_t traced;
};

static void free_row(void *item)
{
    struct file_row *row = item;
    free((char *)row->file.name);
    free((char *)row->file.container);
    free(row->points);
    free(row);
}

void file_table_begin(struct file_table *table, struct range window)
{
    *table = (struct file_table){{MOST_FILES, .free_item = free_row}, .window = window};
}

void file_table_add(const struct file_sums *file, void *context)
{
    struct file_table *table = context;
    if (!top_k_wants(&table->rows, file->sums.of[SUM_TIME]))
        return;
    struct file_row *row = xcalloc(1, sizeof *row);
    row->file = *file;
    row->file.name = xstrdup(file->name);
    row->file.container = xstrdup(file->container);
    top_k_add(&table->rows, file->sums.of[SUM_TIME], row);
}

static uint64_t key_of(const struct module *module, const char *name, const char *container)
{
    return checksum_of(name, strlen(name)) + 31 * checksum_of(container, strlen(container)) +
           module->id;
}

void file_table_choose(struct file_table *table)
{
    top_k_sort(&table->rows);
    for (size_t i = 0; i < table->rows.count && table->plotted.count < MOST_PLOTS; i++) {
        struct file_row *row = table->rows.items[i].item;
        const struct file_sums *file = &row->file;
        if (file->sums.of[SUM_BYTES + OP_READ] + file->sums.of[SUM_BYTES + OP_WRITE] > 0)
            require_memory(
                idmap_put(&table->plotted, key_of(file->module, file->name, file->container), row));
    }
    table->most_points =
        min_u64(MOST_POINTS / max_u64(table->plotted.count, 1), MOST_POINTS_IN_PLOT);
}

void file_table_add_job(struct file_table *table)
{
    table->latest_file = NULL;
}

static struct file_row *row_of(struct file_table *table, const struct traced_op *op)
{
    if (op->file != table->latest_file || op->module != table->latest_module) {
        struct short_text label;
        char scratch[CONTAINER_TEXT_SIZE];
        table->latest_file = op->file;
        table->latest_module = op->module;
        table->latest_row =
            idmap_get(&table->plotted,
                      key_of(op->module, file_label(op->file, op->module, &label),
                             op->file->object ? container_text(op->file->object, scratch) : ""));
    }
    return table->latest_row;
}

/* A random sample, since every Nth operation could miss half of a pattern that repeats. */
void file_table_add_op(struct file_table *table, const struct interval *op)
{
    if (op->bytes == 0 || op->end < table->window.start || op->start > table->window.end ||
        (int64_t)op->op->op.offset < 0)
        return;
    struct file_row *row = row_of(table, op->op);
    if (!row)
        return;
    uint64_t place = row->traced++;
    if (place < table->most_points)
        APPEND(row->points, row->point_count);
    else
        place = (uint64_t)((unsigned __int128)random_next(&table->random) * row->traced >> 64);
    if (place < row->point_count)
        row->points[place] =
            (struct point){op->start, op->end - op->start, op->op->op.offset, op->bytes,
                           op->rank,  op->op->op.kind};
}

static void write_row(const struct file_row *row)
{
    json_begin_object(NULL);
    json_text("file", row->file.name);
    json_text("module", row->file.module->name);
    json_text("container", row->file.container);
    json_count("jobs", row->file.job_count);
    json_count("processes", row->file.rank_count);
    json_count("lives", row->file.life_count);
    for (size_t field = 0; field < NAMED_SUMS; field++)
        json_count(sum_names[field], row->file.sums.of[field]);
    json_count("traced", row->traced);
    json_begin_array("points");
    for (size_t i = 0; i < row->point_count; i++) {
        const struct point *point = &row->points[i];
        json_counts(NULL,
                    (uint64_t[]){point->start, point->duration, point->offset, point->length,
                                 point->rank, point->way},
                    sizeof *point / sizeof(uint64_t));
    }
    json_end_array();
    json_end_object();
}

void file_table_write(const struct file_table *table, const char *key)
{
    json_begin_object(key);
    json_count("count", table->rows.offered);
    json_count("most_plots", MOST_PLOTS);
    json_begin_array("rows");
    for (size_t i = 0; i < table->rows.count; i++)
        write_row(table->rows.items[i].item);
    json_end_array();
    json_end_object();
}

void file_table_free(struct file_table *table)
{
    top_k_free(&table->rows);
    idmap_free(&table->plotted);
}
