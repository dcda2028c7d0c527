/* Finds a heap's rows by file and API. Zeroed is empty. */
#pragma once

#include "storage/record/journal.h"

struct row_index {
    struct heap_row **places;
    size_t count, capacity;
};

/* The bytes that it must move to before it takes one more row; or 0. */
size_t row_index_need(const struct row_index *index);
void row_index_move(struct row_index *index, void *memory, size_t size);
/* Where the row is; or the empty place for it, which whoever fills it counts. */
struct heap_row **row_index_place(const struct row_index *index, uint32_t file, uint8_t api);
/* Takes out the rows for which `removes` says true, which may free them. */
void row_index_sift(struct row_index *index, bool (*removes)(struct heap_row *row, void *context),
                    void *context);
