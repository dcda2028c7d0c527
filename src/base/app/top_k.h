/* Keeps the items with the highest scores, out of any number. Set the first two fields. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct top_k {
    size_t limit;
    void (*free_item)(void *item);

    struct top_item {
        uint64_t score, order;
        void *item;
    } * items; /* a heap, until they are sorted */
    size_t count;
    uint64_t offered;
};

/* Counts an item, and says whether it is worth making. Of equals, the earlier ones stay. */
bool top_k_wants(struct top_k *top_k, uint64_t score);
/* Takes over an item that was wanted. */
void top_k_add(struct top_k *top_k, uint64_t score, void *item);
/* The highest first. Nothing may be added afterwards. */
void top_k_sort(struct top_k *top_k);
void top_k_free(struct top_k *top_k);
