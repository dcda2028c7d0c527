/* Bytes by rank and time for each module: from a job's heat maps, or else from its trace. */
#pragma once

#include "timeline/intervals.h"

struct heat_grids {
    const struct axis *axis;
    uint64_t ranks_per_row, rows;
    struct heat_grid {
        uint64_t width, bins;
        double *bytes; /* by direction, row and bin */
    } of[MAX_MODULES];
    uint64_t stored; /* a bit for each module that the job at hand has a map of */
    uint64_t traced; /* likewise for those that some job's trace added to */
};

void heat_grids_begin(struct heat_grids *grids, const struct axis *axis);
/* Each job comes before its operations. */
void heat_grids_add_job(struct heat_grids *grids, const struct io_job *job, size_t number);
void heat_grids_add_op(struct heat_grids *grids, const struct interval *op);
void heat_grids_write(const struct heat_grids *grids, const char *key);
void heat_grids_free(struct heat_grids *grids);
