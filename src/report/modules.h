/* What the page shows of each storage module, and of where its files lie. Zeroed is empty. */
#pragma once

#include "storage/counters/module_sums.h"

struct module_views {
    struct module_sums of[MAX_MODULES];
    struct category **categories;
    size_t category_count;
    struct idmap categories_by_key;
    struct pool pool;
};

void module_views_add(struct module_views *views, struct io_job *job);
void module_views_write(const struct module_views *views);
void module_views_free(struct module_views *views);
