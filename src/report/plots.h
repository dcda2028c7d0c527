/* The reads and writes that the page plots for each file. Within a budget it has them all.
 *
 * Beyond that, a file's accesses are sorted into kinds by their direction, size and time, and only
 * the commonest kinds are sampled. So a rare access stays, however many others there are. The
 * largest and the slowest of each kind stay too. Zeroed but for `window` is empty. */
#pragma once

#include "timeline/intervals.h"

struct plots {
    struct range window;
    struct plot **items; /* by the place of the file's row; NULL if it has no traced transfer */
    size_t count, point_count;
    size_t most_points; /* of each kind; 0 until the budget is spent */
    uint64_t random;
};

/* `place` is that of its file's row, of which the busiest is first. */
void plots_add(struct plots *plots, size_t place, const struct interval *op);
/* Writes a member of the row's object. */
void plots_write(const struct plots *plots, size_t place);
void plots_free(struct plots *plots);
