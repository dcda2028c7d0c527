#include "base/app/quantiles.h"

#include "base/app/alloc.h"

#include <stdlib.h>

enum {
    MOST_ITEMS = 1 << 17,
    KEPT_BITS = 10, /* which leaves under 30,000 different values */
};

static uint64_t rounded(uint64_t value)
{
    int spare = 64 - __builtin_clzll(value | 1) - KEPT_BITS;
    return spare > 0 ? value >> spare << spare : value;
}

static int by_value(const void *left, const void *right)
{
    const struct repeated *a = left, *b = right;
    return (a->value > b->value) - (a->value < b->value);
}

void quantiles_finish(struct quantiles *quantiles)
{
    struct repeated *items = quantiles->items;
    if (quantiles->item_count == 0)
        return;
    qsort(items, quantiles->item_count, sizeof *items, by_value);
    size_t last = 0;
    for (size_t i = 1; i < quantiles->item_count; i++) {
        if (items[i].value == items[last].value)
            items[last].count += items[i].count;
        else
            items[++last] = items[i];
    }
    quantiles->item_count = last + 1;
}

static void make_room(struct quantiles *quantiles)
{
    if (quantiles->capacity < MOST_ITEMS) {
        quantiles->capacity = quantiles->capacity ? 2 * quantiles->capacity : 4;
        quantiles->items =
            xrealloc(quantiles->items, quantiles->capacity, sizeof *quantiles->items);
        return;
    }
    quantiles_finish(quantiles);
    if (quantiles->item_count <= MOST_ITEMS / 2)
        return;
    quantiles->is_rounded = true;
    for (size_t i = 0; i < quantiles->item_count; i++)
        quantiles->items[i].value = rounded(quantiles->items[i].value);
    quantiles_finish(quantiles);
}

void quantiles_add(struct quantiles *quantiles, uint64_t value)
{
    if (quantiles->item_count == quantiles->capacity)
        make_room(quantiles);
    quantiles->items[quantiles->item_count++] =
        (struct repeated){quantiles->is_rounded ? rounded(value) : value, 1};
    quantiles->count++;
}

uint64_t quantiles_at(const struct quantiles *quantiles, unsigned percent)
{
    uint64_t below = 0;
    for (size_t i = 0; i < quantiles->item_count; i++) {
        below += quantiles->items[i].count;
        if (100 * below >= percent * quantiles->count)
            return quantiles->items[i].value;
    }
    return 0;
}

void quantiles_free(struct quantiles *quantiles)
{
    free(quantiles->items);
}
