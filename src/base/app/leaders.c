#include "base/app/leaders.h"

#include "base/app/alloc.h"

#include <stdlib.h>

static bool is_behind(const struct leader *a, const struct leader *b)
{
    return a->score != b->score ? a->score < b->score : a->order > b->order;
}

bool leaders_want(struct leaders *leaders, uint64_t score)
{
    leaders->offered++;
    return leaders->count < leaders->limit || score > leaders->items[0].score;
}

void leaders_add(struct leaders *leaders, uint64_t score, void *item)
{
    struct leader added = {score, leaders->offered, item};
    size_t at = 0;
    if (leaders->count < leaders->limit) {
        APPEND(leaders->items, leaders->count);
        for (at = leaders->count - 1; at > 0 && is_behind(&added, &leaders->items[(at - 1) / 2]);
             at = (at - 1) / 2)
            leaders->items[at] = leaders->items[(at - 1) / 2];
    } else {
        struct leader *heap = leaders->items;
        leaders->free_item(heap[0].item);
        for (size_t child; (child = 2 * at + 1) < leaders->count; at = child) {
            child += child + 1 < leaders->count && is_behind(&heap[child + 1], &heap[child]);
            if (!is_behind(&heap[child], &added))
                break;
            heap[at] = heap[child];
        }
    }
    leaders->items[at] = added;
}

static int highest_first(const void *a, const void *b)
{
    return is_behind(a, b) - is_behind(b, a);
}

void leaders_sort(struct leaders *leaders)
{
    if (leaders->count)
        qsort(leaders->items, leaders->count, sizeof *leaders->items, highest_first);
}

void leaders_free(struct leaders *leaders)
{
    for (size_t i = 0; i < leaders->count; i++)
        leaders->free_item(leaders->items[i].item);
    free(leaders->items);
}
