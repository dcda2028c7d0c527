/* A lane of rows that are added to where they lie, so that a kill loses no sum. A full lane is
 * drained like any other, so readers may meet a key many times. All of this is for use inside the
 * probe. */
#pragma once

#include "store/write/spool.h"

enum {
    SUM_TABLE_SLOTS = 2048,
};

struct sum_layout {
    uint16_t chunk_kind;
    uint8_t key_width, width; /* the fields after the key are added */
};

/* Zeroed is empty. */
struct sum_table {
    struct lane *lane;
    uint32_t epoch, sequence;
    uint16_t slots[SUM_TABLE_SLOTS]; /* 1 + the word at which a row starts */
};

enum tail_use {
    TAIL_IS_KEY,
    TAIL_IS_LATEST, /* it replaces the row's, if it has the same size */
};

/* States a gap if there is no room. */
void sum_table_add(struct sum_table *table, const struct sum_layout *layout, struct spool *spool,
                   const uint64_t fields[], struct cursor tail, enum tail_use use);
