/* The elements of one argument, on their way into a file of raw ones. */
#pragma once

#include "sim/kernel/datatype.h"

#include <stdio.h>

enum {
    BATCH = 4096,
};

struct elements {
    const struct datatype *type;
    FILE *raw;
    uint64_t count;
    uint32_t tokens[BATCH];
};

/* Writes the first `count` tokens. */
void elements_write(const struct elements *elements, size_t count);
bool elements_add_number(struct elements *elements, double number, struct error *error);

static inline void elements_add(struct elements *elements, uint32_t token)
{
    elements->tokens[elements->count++ % BATCH] = token;
    if (elements->count % BATCH == 0)
        elements_write(elements, BATCH);
}
