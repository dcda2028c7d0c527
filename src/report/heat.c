#include "report/heat.h"

#include "base/app/alloc.h"
#include "base/os/clock.h"
#include "formats/json.h"
#include "storage/counters/heat_map.h"

#include <stdlib.h>

enum {
    MOST_RANKS = 2048, /* that have a row each */
    SHARED_ROWS = 512,
};

struct placing {
    struct heat_grids *grids;
    const struct axis_job *job;
};

void heat_grids_begin(struct heat_grids *grids, const struct axis *axis)
{
    uint64_t ranks_per_row =
        axis->rank_count <= MOST_RANKS ? 1 : (axis->rank_count + SHARED_ROWS - 1) / SHARED_ROWS;
    *grids = (struct heat_grids){axis, ranks_per_row,
                                 .rows = (axis->rank_count + ranks_per_row - 1) / ranks_per_row};
}

/* The first input sets the width, so that a single job's map is drawn bin for bin. */
static struct heat_grid *grid_for(struct heat_grids *grids, const struct module *module,
                                  uint64_t width)
{
    struct heat_grid *grid = &grids->of[module->id];
    if (grid->bytes)
        return grid;
    for (grid->width = max_u64(width, 1); grids->axis->length / grid->width > HEAT_BINS + 8;)
        grid->width *= 2;
    grid->bins = grids->axis->length / grid->width + 1;
    grid->bytes = xcalloc(DIRECTIONS * grids->rows * grid->bins, sizeof *grid->bytes);
    return grid;
}

static double *row_of(const struct heat_grids *grids, const struct heat_grid *grid, unsigned way,
                      uint64_t rank)
{
    return grid->bytes + (way * grids->rows + rank / grids->ranks_per_row) * grid->bins;
}

static void spread(const struct heat_grid *grid, double row[], struct range time, uint64_t bytes)
{
    uint64_t bin = min_u64(time.start / grid->width, grid->bins - 1);
    double left = (double)bytes, rate = left / (double)max_u64(range_size(time), 1);
    for (; bin < grid->bins - 1 && (bin + 1) * grid->width < time.end; bin++) {
        double part = rate * (double)range_size(
                                 range_overlap(time, range_at(bin * grid->width, grid->width)));
        row[bin] += part;
        left -= part;
    }
    row[bin] += left;
}

static void add_map(const struct record *record, void *context)
{
    const struct placing *work = context;
    const char *name = record->file->name ?: "";
    const struct module *module = heat_map_module(name, strlen(name));
    uint64_t width = nanoseconds_in(record->values[HEAT_MAP_WIDTH].real);
    if (!module || width == 0)
        return;
    const struct heat_grid *grid = grid_for(work->grids, module, width);
    uint64_t rank =
        work->job->first_rank + min_u64((uint64_t)record->rank, work->job->rank_count - 1);
    work->grids->stored |= 1U << module->id;
    for (unsigned way = 0; way < DIRECTIONS; way++) {
        const union counter_value *bins = heat_map_bins(record->values, way);
        for (uint64_t bin = 0; bin < record->values[HEAT_MAP_BIN_COUNT].id; bin++)
            if (bins[bin].integer > 0)
                spread(grid, row_of(work->grids, grid, way, rank),
                       range_at(work->job->start + bin * width, width), bins[bin].id);
    }
}

void heat_grids_add_job(struct heat_grids *grids, const struct io_job *job, size_t number)
{
    grids->stored = 0;
    each_record(job, module_with_id(MODULE_HEATMAP), add_map,
                &(struct placing){grids, &grids->axis->jobs[number]});
}

void heat_grids_add_op(struct heat_grids *grids, const struct interval *op)
{
    if (op->bytes == 0 || grids->stored >> op->op->module->id & 1)
        return;
    const struct heat_grid *grid =
        grid_for(grids, op->op->module, grids->axis->length / HEAT_BINS + 1);
    grids->traced |= 1U << op->op->module->id;
    spread(grid,
           row_of(grids, grid, op->op->op.kind, grids->axis->jobs[op->job].first_rank + op->rank),
           (struct range){op->start, op->end}, op->bytes);
}

/* What rounding takes from one cell goes to the next that has any, so that sums stay true. */
static void write_cells(const char *key, const double cells[], size_t count)
{
    double owed = 0;
    json_begin_array(key);
    for (size_t i = 0; i < count; i++) {
        double wanted = cells[i] > 0 ? cells[i] + owed : 0;
        uint64_t bytes = wanted > 0 && wanted < 0x1p63 ? (uint64_t)(wanted + 0.5) : 0;
        owed = cells[i] > 0 && wanted < 0x1p63 ? wanted - (double)bytes : owed;
        json_count(NULL, bytes);
    }
    json_end_array();
}

void heat_grids_write(const struct heat_grids *grids, const char *key)
{
    json_begin_array(key);
    for (const struct module *module = NULL; (module = module_after(module));) {
        const struct heat_grid *grid = &grids->of[module->id];
        if (!grid->bytes)
            continue;
        json_begin_object(NULL);
        json_text("module", module->name);
        json_flag("is_from_trace", grids->traced >> module->id & 1);
        json_count("ranks_per_row", grids->ranks_per_row);
        json_count("rows", grids->rows);
        json_count("bins", grid->bins);
        json_count("width_ns", grid->width);
        write_cells("read", row_of(grids, grid, OP_READ, 0), grids->rows * grid->bins);
        write_cells("written", row_of(grids, grid, OP_WRITE, 0), grids->rows * grid->bins);
        json_end_object();
    }
    json_end_array();
}

void heat_grids_free(struct heat_grids *grids)
{
    for (size_t id = 0; id < MAX_MODULES; id++)
        free(grids->of[id].bytes);
}
