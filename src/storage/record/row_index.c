#include "storage/record/row_index.h"

enum {
    FIRST_CAPACITY = 64,
};

struct heap_row **row_index_place(const struct row_index *index, uint32_t file, uint8_t api)
{
    for (size_t at = row_key(file, api) * 0x9e3779b97f4a7c15 >> 32;; at++) {
        struct heap_row **place = &index->places[at & (index->capacity - 1)];
        if (!*place || ((*place)->file == file && (*place)->api == api))
            return place;
    }
}

size_t row_index_need(const struct row_index *index)
{
    return 2 * (index->count + 1) <= index->capacity
               ? 0
               : (index->capacity ? 2 * index->capacity : FIRST_CAPACITY) *
                     sizeof(struct heap_row *);
}

void row_index_move(struct row_index *index, void *memory, size_t size)
{
    struct row_index larger = {memory, index->count, size / sizeof(struct heap_row *)};
    for (size_t i = 0; i < index->capacity; i++)
        if (index->places[i])
            *row_index_place(&larger, index->places[i]->file, index->places[i]->api) =
                index->places[i];
    *index = larger;
}

/* From an empty place on, each row that stays is put in anew, and so fills the holes before it. */
void row_index_sift(struct row_index *index, bool (*removes)(struct heap_row *row, void *context),
                    void *context)
{
    size_t start = 0;
    while (start < index->capacity && index->places[start])
        start++;
    for (size_t i = 0; i < index->capacity; i++) {
        struct heap_row **place = &index->places[(start + i) & (index->capacity - 1)],
                        *row = *place;
        if (!row)
            continue;
        *place = NULL;
        if (removes(row, context))
            index->count--;
        else
            *row_index_place(index, row->file, row->api) = row;
    }
}
