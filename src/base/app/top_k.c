#include "base/app/top_k.h"

#include "base/app/alloc.h"

#include <stdlib.h>

static bool is_behind(const struct top_item *a, const struct top_item *b)
{
    return a->score != b->score ? a->score < b->score : a->order > b->order;
}

bool top_k_wants(struct top_k *top_k, uint64_t score)
{
    top_k->offered++;
    return top_k->count < top_k->limit || score > top_k->items[0].score;
}

void top_k_add(struct top_k *top_k, uint64_t score, void *item)
{
    struct top_item added = {score, top_k->offered, item};
    size_t at = 0;
    if (top_k->count < top_k->limit) {
        APPEND(top_k->items, top_k->count);
        for (at = top_k->count - 1; at > 0 && is_behind(&added, &top_k->items[(at - 1) / 2]);
             at = (at - 1) / 2)
            top_k->items[at] = top_k->items[(at - 1) / 2];
    } else {
        struct top_item *heap = top_k->items;
        top_k->free_item(heap[0].item);
        for (size_t child; (child = 2 * at + 1) < top_k->count; at = child) {
            child += child + 1 < top_k->count && is_behind(&heap[child + 1], &heap[child]);
            if (!is_behind(&heap[child], &added))
                break;
            heap[at] = heap[child];
        }
    }
    top_k->items[at] = added;
}

static int highest_first(const void *a, const void *b)
{
    return is_behind(a, b) - is_behind(b, a);
}

void top_k_sort(struct top_k *top_k)
{
    if (top_k->count)
        qsort(top_k->items, top_k->count, sizeof *top_k->items, highest_first);
}

void top_k_free(struct top_k *top_k)
{
    for (size_t i = 0; i < top_k->count; i++)
        top_k->free_item(top_k->items[i].item);
    free(top_k->items);
}
