/* The page's table of files, and samples of the busiest ones' reads and writes. */
#pragma once

#include "base/app/top_k.h"
#include "timeline/intervals.h"

struct file_table {
    struct top_k rows;
    struct range window;
    size_t most_points; /* of each plot */
    uint64_t random;
    struct idmap plotted; /* by module, name and container */
    const struct job_file *latest_file;
    const struct module *latest_module;
    struct file_row *latest_row;
};

void file_table_begin(struct file_table *table, struct range window);
/* A file_taker. */
void file_table_add(const struct file_sums *file, void *table);
/* Between the last file and the first job. */
void file_table_choose(struct file_table *table);
/* Each job comes before its operations. */
void file_table_add_job(struct file_table *table);
void file_table_add_op(struct file_table *table, const struct interval *op);
void file_table_write(const struct file_table *table, const char *key);
void file_table_free(struct file_table *table);
