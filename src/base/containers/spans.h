/* A map from byte ranges to small values of one size. Ranges never overlap, and neighbours with
 * equal bytes (padding included) are one span. Operations take logarithmic time. */
#pragma once

#include "base/range.h"

#include <stddef.h>

struct spans {
    size_t value_size; /* set this; the rest starts zeroed */
    struct span_node *root;
};

struct span {
    struct range range;
    const void *value; /* NULL where the map has nothing; valid until the map changes */
};

/* Gives `range` a copy of `value`, or clears it if that is NULL. False when out of memory, which
 * leaves the map as it was. */
bool spans_set(struct spans *spans, struct range range, const void *value);

/* Cuts the first piece off `*rest`: a span or a hole between spans. False once `*rest` is empty.
 * The map may change between calls. */
bool spans_next(const struct spans *spans, struct range *rest, struct span *piece);

void spans_free(struct spans *spans);
