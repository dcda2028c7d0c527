/* The tables of `weft dump` and of libweft. Each streams its rows out of an input. */
#pragma once

#include "accel/model/typing.h"
#include "input/input.h"
#include "tables/cell.h"

#define COLUMNS(columns) (columns), sizeof(columns) / sizeof *(columns)

struct row_sink {
    bool (*take)(const struct cell cells[], void *context); /* returns whether it wants more */
    void *context;
    bool is_sated;
    /* Optional: is told, by a bit for each column, which cells may differ from the row before. */
    bool (*take_changes)(const struct cell cells[], uint32_t changes, void *context);
};

/* Make one with dumping_of, and change what is to be chosen. */
struct dumping {
    const struct dump *dump;
    struct input *input;
    struct row_sink rows;
    struct filter filter;
    struct range frames;
    struct typing typing;
    bool needs_findings; /* even if its table does not */

    bool has_failed;
    struct error error;
    /* While a job is being listed. */
    struct io_job *job;
    size_t job_number;
    void *state; /* the dump's own */
};

/* Each function is optional. */
struct dump {
    const char *name;
    const struct column *columns;
    size_t column_count;
    void (*list_job)(struct dumping *dumping);
    file_taker *take_file; /* with the dumping as its context */
    void (*list_rest)(struct dumping *dumping);
    enum layer {
        LAYER_STORAGE,
        LAYER_ACCELERATOR,
        LAYER_FABRIC,
    } layer;
    const char *order; /* the column that it is best sorted by */
    bool needs_findings;
};

extern const struct dump counters_dump, totals_dump, perf_dump, ops_dump, files_dump, folders_dump,
    containers_dump, inodes_dump, hints_dump, jobs_dump, processes_dump, phases_dump, sites_dump,
    datasets_dump, frames_dump, buffers_dump, transfers_dump, cycles_dump, nodes_dump,
    channels_dump, invocations_dump, tokens_dump, violations_dump, transactions_dump, buses_dump,
    mounts_dump, extensions_dump, users_dump, programs_dump, findings_dump, gaps_dump;

/* The rows of buses_dump for one design. */
void list_buses_of(const struct mapped *mapped, struct row_sink *rows);

/* It ends with NULL. */
extern const struct dump *const all_dumps[];
/* In any letter case. NULL if there is none. */
const struct dump *dump_called(const char *name);

/* The table that adds files up by "folder" and the like. Fails for any other table than files. */
bool dump_grouped(const struct dump **dump, const char *by, struct error *error);
/* Whether its rows are of single cycles. */
bool dump_has_cycles(const struct dump *dump);
/* Fails if the selection chooses anything, and the table has no storage in it. */
bool dump_takes_selection(const struct dump *dump, const struct selection *selection,
                          struct error *error);

struct dumping dumping_of(const struct dump *dump, struct input *input, struct row_sink rows);
/* False, with its error set, if some rows could not be read. */
bool dumping_run(struct dumping *dumping);

static inline void give_row(struct row_sink *rows, const struct cell cells[])
{
    rows->is_sated = rows->is_sated || !rows->take(cells, rows->context);
}

static inline void give_changes(struct row_sink *rows, const struct cell cells[], uint32_t changes)
{
    if (!rows->take_changes)
        give_row(rows, cells);
    else
        rows->is_sated = rows->is_sated || !rows->take_changes(cells, changes, rows->context);
}
