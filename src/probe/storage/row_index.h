/* Finds a heap's rows by file and API. It lies in the arena. Zeroed is empty. */
#pragma once

#include "storage/record/journal.h"

struct row_index {
    struct heap_row **places;
    size_t count, capacity;
};

/* Makes sure of a place for one more. False for lack of memory. */
bool row_index_reserve(struct row_index *index);
/* Where the row is; or the empty place for it, which whoever fills it counts. */
struct heap_row **row_index_place(const struct row_index *index, uint32_t file, uint8_t api);
/* Takes out the rows for which `removes` says true, which may free them. */
void row_index_sift(struct row_index *index, bool (*removes)(struct heap_row *row, void *context),
                    void *context);
