/* What libweft has opened, and a table that it has been asked for. Each function needs the turn. */
#pragma once

#include "tables/dump.h"

#include <weft/weft.h>

enum {
    BY_PRODUCTS = 2,
};

struct weft_input {
    char **paths, **options; /* each ends with NULL */
    struct input_options reading;
    bool is_apart;
    /* A table that is read while this is in use has the files opened once more. */
    struct input *idle;
    struct kept_rows {
        struct cell **rows;
        size_t count;
        struct pool pool;
        bool is_whole;
    } kept[BY_PRODUCTS];
    struct messages flaws[FLAW_KINDS]; /* for weft_flaw */
    size_t users;                      /* its opener, and its queries */
};

/* Gives NULL on failure. */
struct weft_input *library_input_open(const char *const paths[], const char *const options[],
                                      struct error *error);
void library_input_release(struct weft_input *input);

struct query {
    struct weft_input *input;
    const struct dump *dump;
    char **options;
    bool keeps_by_products;
    struct column columns[MAX_COLUMNS];
    size_t column_count, source_column;
    struct messages flaws[FLAW_KINDS]; /* once it has run */
};

/* End it even on failure. */
bool query_begin(struct query *query, struct weft_input *input, const char *table,
                 const char *const options[], struct error *error);
/* It stops soon once the sink wants no more. */
bool query_run(struct query *query, struct row_sink rows, struct error *error);
void query_end(struct query *query);
