/* Texts that many rows refer to by number. 0 is no text. Zeroed is empty. */
#pragma once

#include "base/app/pool.h"
#include "base/containers/idmap.h"

struct names {
    struct idmap by_text;
    struct name **items, **used;
    size_t count, used_count;
    struct pool pool;
};

/* `text` may be NULL. */
uint32_t names_add(struct names *names, const char *text);
/* The number that a text has in the page. Only those that are asked for here are written. */
uint32_t names_use(struct names *names, uint32_t name);
void names_write(const struct names *names, const char *key);
void names_free(struct names *names);
