/* The columns and cells of a table, however it is shown. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    MAX_COLUMNS = 32,
};

struct column {
    const char *name;
    enum column_type {
        TEXTS,
        LABELS,  /* texts that repeat so often that Arrow gets each once */
        NUMBERS, /* whole ones; from here on, aligned to the right */
        REALS,
    } type;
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
