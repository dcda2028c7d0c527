/* The mappings of recorded files, by address. They do not overlap. Safe anywhere. */
#pragma once

#include "base/range.h"
#include "probe/storage/file.h"

struct mapping {
    struct range memory;
    struct io_file *file; /* held */
    uint64_t offset;
    uint64_t cached;  /* its bytes that were in the cache at first, or NOT_COUNTED */
    uint64_t dropped; /* those that were mapped in, and then given up */
    uint32_t epoch;   /* in which it was made */
};

#define NOT_COUNTED UINT64_MAX

extern atomic_size_t mapping_count;

/* False if there is no room. */
bool mapping_table_add(const struct mapping *mapping);
/* Copies out one that overlaps `memory`. False if there is none. */
bool mapping_table_find(struct range memory, bool removes, struct mapping *found);
