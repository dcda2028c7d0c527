/* Prints a table to standard output as its rows come, in memory that does not grow with them. */
#pragma once

#include "base/bytes.h"

enum format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV,
};

enum {
    MAX_COLUMNS = 24,
};

struct column {
    const char *name;
    bool is_number; /* aligned to the right */
};

struct cell {
    enum {
        CELL_EMPTY,
        CELL_TEXT,
        CELL_COUNT,
        CELL_INTEGER,
        CELL_REAL,  /* with six decimals */
        CELL_FLOAT, /* with all the digits of that type */
        CELL_DOUBLE,
    } kind;
    union {
        const char *text;
        uint64_t count;
        int64_t integer;
        double real;
    };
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

static inline struct cell text_cell(const char *text)
{
    return (struct cell){text && *text ? CELL_TEXT : CELL_EMPTY, .text = text};
}

static inline struct cell count_cell(uint64_t count)
{
    return (struct cell){CELL_COUNT, .count = count};
}

static inline struct cell count_cell_if(bool is_known, uint64_t count)
{
    return is_known ? count_cell(count) : (struct cell){.kind = CELL_EMPTY};
}

static inline struct cell integer_cell(int64_t integer)
{
    return (struct cell){CELL_INTEGER, .integer = integer};
}

static inline struct cell real_cell(double real)
{
    return (struct cell){CELL_REAL, .real = real};
}

/* The caller has set the format and the columns. */
void table_begin(struct table *table);
void table_print_row(struct table *table, const struct cell cells[]);
void table_end(struct table *table);
