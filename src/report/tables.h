/* Tables of `weft dump` that the page shows as they are, up to a limit of rows. */
#pragma once

#include "base/app/top_k.h"
#include "tables/dump.h"

enum page_table {
    TABLE_PROCESSES,
    TABLE_PERF,
    TABLE_HINTS,
    TABLE_DATASETS,
    TABLE_SITES,
    TABLE_BUSES, /* from here on, they are not of a job */
    TABLE_TRANSACTIONS,
    PAGE_TABLES,
};

struct page_tables {
    struct input *input;
    struct top_k rows[PAGE_TABLES];
};

void page_tables_begin(struct page_tables *tables, struct input *input);
/* Right after the job has been surveyed. */
void page_tables_add_job(struct page_tables *tables, struct io_job *job, size_t number,
                         bool has_sites);
void page_tables_write(struct page_tables *tables, const struct filter *filter);
void page_tables_free(struct page_tables *tables);
