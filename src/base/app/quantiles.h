/* Percentiles of any number of values, in bounded memory. They are exact until there are very many
 * different ones, and from then on at most 0.2% too low. Zeroed is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct quantiles {
    struct repeated {
        uint64_t value, count;
    } * items;
    size_t item_count, capacity;
    uint64_t count;
    bool is_rounded;
};

void quantiles_add(struct quantiles *quantiles, uint64_t value);
/* Call this after the last value, and before asking. */
void quantiles_finish(struct quantiles *quantiles);
/* The least value that `percent` of all do not exceed; 0 if there are none. */
uint64_t quantiles_at(const struct quantiles *quantiles, unsigned percent);
void quantiles_free(struct quantiles *quantiles);
