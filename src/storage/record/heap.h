/* Keeps the rows of one journal, in its lanes. */
#pragma once

#include "storage/record/row_index.h"

enum {
    ROW_GRAIN = 16,
};

struct heap;

/* What a heap needs of the writer that has it. */
struct heap_services {
    /* A private one. */
    struct lane *(*add_lane)(struct heap *heap, uint16_t kind, uint8_t width, uint32_t size,
                             struct error *error);
    void *(*take_memory)(struct heap *heap, size_t size); /* zeroed, and never given back */
    void (*keep_live_files)(struct heap *heap);           /* by heap_keep_file */
};

struct heap {
    const struct heap_services *services;
    struct spool *spool;
    struct lane *journal_lane, *lane;
    uint8_t *next, *end;
    uint32_t lane_size;
    struct row_index rows;
    uint64_t apis;        /* a bit for each that has a row, as tallied */
    uint32_t newest;      /* of the files */
    size_t retires_at;    /* this many rows */
    struct lane *retired; /* where rows wait that have left it */
    struct heap_row *free_rows[(PACKED_BOUND + PACKED_BOUND / 4) / ROW_GRAIN + 2]; /* by size */
};

void heap_begin(struct heap *heap, const struct heap_services *services, struct spool *spool,
                struct lane *journal_lane);

/* Folds the journal's full ring into its rows. After a failure the ring stays full, and can be
 * flushed or folded again. */
bool heap_fold(struct heap *heap, struct drain *drain, struct error *error);

static inline bool heap_is_crowded(const struct heap *heap)
{
    return heap->rows.count >= heap->retires_at;
}

/* Straight after that: sends the rows of retired numbers to the recording, as far as it can.
 * `scratch` is as for spool_append. */
void heap_retire(struct heap *heap, uint8_t *scratch);
/* Says that this number is not retired. */
void heap_keep_file(const struct heap *heap, uint32_t number);
