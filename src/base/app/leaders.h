/* Keeps the items with the highest scores, out of any number. Set the first two fields. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct leaders {
    size_t limit;
    void (*free_item)(void *item);

    struct leader {
        uint64_t score, order;
        void *item;
    } * items; /* a heap, until they are sorted */
    size_t count;
    uint64_t offered;
};

/* Counts an item, and says whether it is worth making. Of equals, the earlier ones stay. */
bool leaders_want(struct leaders *leaders, uint64_t score);
/* Takes over an item that was wanted. */
void leaders_add(struct leaders *leaders, uint64_t score, void *item);
/* The highest first. Nothing may be added afterwards. */
void leaders_sort(struct leaders *leaders);
void leaders_free(struct leaders *leaders);
