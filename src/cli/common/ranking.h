/* Sorts the rows of a table. With a limit, its memory grows with that and not with the rows. */
#pragma once

#include "tables/cell.h"

#include <stddef.h>

/* `limit` is 0 for none. */
struct ranking *ranking_new(size_t column_count, size_t sorted_column, uint64_t limit);
void ranking_add(struct ranking *ranking, const struct cell cells[]);
/* After the last row has been added. The texts last as long as the ranking. */
bool ranking_next(struct ranking *ranking, struct cell cells[]);
void ranking_free(struct ranking *ranking);
