/* Makes trees of JSON values from a stream, within the limits on size and nesting. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <stdio.h>
#include <yajl/yajl_tree.h>

/* The item lasts until it returns. */
typedef bool json_item_taker(yajl_val item, void *context, struct error *error);

struct json_request {
    const char *path; /* for errors, which also name the line */
    FILE *stream;     /* it is read from where it stands */
    /* A list that lies within this many values gets its offset in the file as its one item; 0 for
     * none. */
    size_t skipped_depth;
    /* If set, the value is a list, whose items go here one by one. What follows it is not read. */
    json_item_taker *take;
    void *context;
};

/* NULL on failure. Free it with yajl_tree_free. */
yajl_val json_parse(const struct json_request *request, struct error *error);
