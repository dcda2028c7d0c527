/* A JSON file that is large only through its lists at the second level, as in {"a": {"b": [...]}}.
 * The rest is read whole, and those an item at a time. */
#pragma once

#include "formats/json_parser.h"
#include "formats/json_tree.h"

struct json_lists {
    const char *path;
    FILE *stream;
    yajl_val outline; /* where the file has such a list, it has the list's place */
};

/* Errors name the file and the line. Close it, even on failure. */
bool json_lists_open(struct json_lists *file, const char *path, struct error *error);
void json_lists_close(struct json_lists *file);

/* Fails if there is no such list, or when `take` does. */
bool json_lists_each(struct json_lists *file, const char *section, const char *list,
                     json_item_taker *take, void *context, struct error *error);
