/* Prints a table to standard output as its rows come, in memory that does not grow with them. */
#pragma once

#include "base/containers/bytes.h"
#include "tables/cell.h"

enum format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV,
};

struct table {
    enum format format;
    const struct column *columns;
    size_t column_count;
    const char *indent; /* of each line of text; optional */
    /* Optional. Numbers sort from the largest down, and texts from the first up. */
    const struct column *sorted_by;
    uint64_t limit;

    uint64_t printed_count;
    struct ranking *ranking;
    size_t widths[MAX_COLUMNS], row_count;
    struct bytes held; /* the first rows of text, which set the widths */
};

/* The caller has set the format and the columns. */
void table_begin(struct table *table);
void table_print_row(struct table *table, const struct cell cells[]);
/* False once it has reached its limit, or cannot be written. */
bool table_wants_more(const struct table *table);
void table_end(struct table *table);
