/* The page's table of files. The survey chooses its rows, and then each job adds their details. */
#pragma once

#include "base/app/top_k.h"
#include "report/plots.h"
#include "storage/counters/totals.h"

struct file_row {
    struct file_sums file;
    size_t place;
    char *mount, *type;
    struct totals *counters;     /* of the busiest */
    union counter_value *layout; /* on Lustre */
};

struct file_table {
    struct top_k rows;
    struct idmap by_key;
    struct plots plots;
    const struct job_file *latest_file;
    const struct module *latest_module;
    struct file_row *latest_row;
};

void file_table_begin(struct file_table *table, struct range window);
void file_table_add(struct file_table *table, const struct file_sums *file);
/* Between the last file and the first job. */
void file_table_choose(struct file_table *table);
/* Each job comes before its operations. */
void file_table_add_job(struct file_table *table, const struct io_job *job);
void file_table_add_op(struct file_table *table, const struct interval *op);

/* These are of the job that was added last, and give NULL for a file that has no row. */
struct file_row *row_of_file(struct file_table *table, const struct module *module,
                             const struct job_file *file);
struct file_row *row_of_record(const struct file_table *table, const struct io_job *job,
                               const struct record *record);

void file_table_write(const struct file_table *table, const char *key);
void file_table_free(struct file_table *table);
