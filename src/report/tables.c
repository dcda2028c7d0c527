#include "report/tables.h"

#include "base/app/alloc.h"
#include "formats/json.h"
#include "tables/cell_text.h"

#include <stdlib.h>

enum {
    LONGEST_TEXT = 4096,
};

static const struct {
    const struct dump *dump;
    size_t most_rows;
    const char *score; /* the column whose greatest are kept, with those that have none first */
} choices[PAGE_TABLES] = {
    [TABLE_PROCESSES] = {&processes_dump, 10000, "io_ns"},
    [TABLE_PERF] = {&perf_dump, 10000, NULL},
    [TABLE_HINTS] = {&hints_dump, 1000, NULL},
    [TABLE_DATASETS] = {&datasets_dump, 5000, "time_ns"},
    [TABLE_SITES] = {&sites_dump, 10000, "time_ns"},
    [TABLE_BUSES] = {&buses_dump, 1000, NULL},
    [TABLE_TRANSACTIONS] = {&transactions_dump, 20000, "latency"},
};

struct keeping {
    enum page_table table;
    struct top_k *rows;
};

void page_tables_begin(struct page_tables *tables, struct input *input)
{
    tables->input = input;
    for (size_t i = 0; i < PAGE_TABLES; i++)
        tables->rows[i] = (struct top_k){choices[i].most_rows, .free_item = free};
}

/* A row is one allocation: its cells, and then their texts. */
static bool keep_row(const struct cell cells[], void *context)
{
    const struct keeping *work = context;
    const struct dump *dump = choices[work->table].dump;
    size_t count = dump->column_count, size = count * sizeof *cells;
    uint64_t score = 0;
    for (size_t i = 0; i < count; i++) {
        size += cells[i].kind == CELL_TEXT ? strnlen(cells[i].text, LONGEST_TEXT) + 1 : 0;
        if (strcmp(dump->columns[i].name, choices[work->table].score ?: "") == 0)
            score = cells[i].kind == CELL_EMPTY ? UINT64_MAX : cells[i].count;
    }
    if (!top_k_wants(work->rows, score))
        return true;
    struct cell *row = xcalloc(1, size);
    char *text = mempcpy(row, cells, count * sizeof *cells);
    for (size_t i = 0; i < count; i++) {
        if (cells[i].kind != CELL_TEXT)
            continue;
        row[i].text = text;
        text = (char *)mempcpy(text, cells[i].text, strnlen(cells[i].text, LONGEST_TEXT)) + 1;
    }
    top_k_add(work->rows, score, row);
    return true;
}

static struct dumping dumping_for(struct page_tables *tables, struct keeping *work)
{
    work->rows = &tables->rows[work->table];
    return dumping_of(choices[work->table].dump, tables->input,
                      (struct row_sink){keep_row, .context = work});
}

void page_tables_add_job(struct page_tables *tables, struct io_job *job, size_t number,
                         bool has_sites)
{
    for (struct keeping work = {0}; work.table < (has_sites ? TABLE_BUSES : TABLE_SITES);
         work.table++) {
        struct dumping dumping = dumping_for(tables, &work);
        dumping.job = job;
        dumping.job_number = number;
        dumping.dump->list_job(&dumping);
    }
}

static void add_buses(struct page_tables *tables, const struct filter *filter)
{
    const struct fabric_survey *fabric = &tables->input->fabric;
    bool has_any = false;
    for (size_t i = 0; i < fabric->mapped_count; i++)
        has_any |= fabric->mapped[i]->design.bus_count > 0;
    for (struct keeping work = {.table = TABLE_BUSES}; has_any && work.table < PAGE_TABLES;
         work.table++) {
        struct dumping dumping = dumping_for(tables, &work);
        dumping.filter = *filter;
        dumping.dump->list_rest(&dumping);
    }
}

static void write_table(const struct dump *dump, struct top_k *rows)
{
    top_k_sort(rows);
    json_begin_object(dump->name);
    json_count("count", rows->offered);
    json_begin_array("columns");
    for (size_t i = 0; i < dump->column_count; i++)
        json_text(NULL, dump->columns[i].name);
    json_end_array();
    json_begin_array("rows");
    for (size_t row = 0; row < rows->count; row++) {
        const struct cell *cells = rows->items[row].item;
        char scratch[NUMBER_MAX_SIZE];
        json_begin_array(NULL);
        for (size_t i = 0; i < dump->column_count; i++)
            cell_write_json(NULL, &cells[i], cell_text(&cells[i], scratch));
        json_end_array();
    }
    json_end_array();
    json_end_object();
}

void page_tables_write(struct page_tables *tables, const struct filter *filter)
{
    add_buses(tables, filter);
    json_begin_object("tables");
    for (size_t i = 0; i < PAGE_TABLES; i++)
        write_table(choices[i].dump, &tables->rows[i]);
    json_end_object();
}

void page_tables_free(struct page_tables *tables)
{
    for (size_t i = 0; i < PAGE_TABLES; i++)
        top_k_free(&tables->rows[i]);
}
