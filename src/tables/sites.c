/* The table of call sites. */
#include "input/sites.h"
#include "base/app/alloc.h"
#include "tables/dump.h"

#include <stdlib.h>

static const struct column columns[] = {
    {"site", TEXTS},         {"function", TEXTS},        {"file", TEXTS},      {"calls", NUMBERS},
    {"bytes_read", NUMBERS}, {"bytes_written", NUMBERS}, {"time_ns", NUMBERS}, {"figures", TEXTS},
    {"module", TEXTS},       {"job", NUMBERS},
};

struct row {
    const char *site, *function, *file, *module;
    uint64_t figures[FIGURES];
    bool is_estimate;
};

/* Many stacks lead to one site. */
struct merging {
    struct idmap by_key;
    struct row **rows;
    size_t count;
    struct pool pool;
};

static const char *kept(struct merging *work, const char *text)
{
    return text ? pool_copy(&work->pool, text, strlen(text)) : NULL;
}

static void merge(const struct call_site *site, void *context)
{
    struct merging *work = context;
    const struct stack *stack = site->sum->stack;
    char *texts = xformat("%s\n%s\n%s", stack ? stack->site : "", site->file ?: "", site->module);
    uint64_t key = checksum_of(texts, strlen(texts));
    free(texts);
    struct row *row = idmap_get(&work->by_key, key);
    if (!row) {
        require_memory(idmap_put(&work->by_key, key, row = pool_take(&work->pool, sizeof *row)));
        *row = (struct row){kept(work, stack ? stack->site : NULL),
                            kept(work, stack ? stack->function : NULL), kept(work, site->file),
                            .module = site->module};
        *APPEND(work->rows, work->count) = row;
    }
    for (size_t i = 0; i < FIGURES; i++)
        row->figures[i] += site->sum->figures[i];
    row->is_estimate |= site->sum->is_estimate;
}

static void list_sites(struct dumping *dumping)
{
    struct merging work = {0};
    each_call_site(dumping->job, merge, &work);
    for (size_t i = 0; i < work.count; i++) {
        const struct row *row = work.rows[i];
        const struct cell cells[COUNT_OF(columns)] = {
            text_cell(row->site),
            text_cell(row->function),
            text_cell(row->file),
            count_cell(row->figures[FIGURE_CALLS]),
            count_cell(row->figures[FIGURE_BYTES + OP_READ]),
            count_cell(row->figures[FIGURE_BYTES + OP_WRITE]),
            count_cell(row->figures[FIGURE_TIME]),
            text_cell(row->is_estimate ? "estimated" : "exact"),
            text_cell(row->module),
            count_cell(dumping->job_number)};
        give_row(&dumping->rows, cells);
    }
    free(work.rows);
    idmap_free(&work.by_key);
    pool_free(&work.pool);
}

const struct dump sites_dump = {"sites", COLUMNS(columns), .list_job = list_sites,
                                .order = "time_ns"};
