/* How the ranks that share a file compare. Zeroed is empty. Nothing here allocates. */
#pragma once

#include "storage/record/tally.h"

enum rank_end {
    FASTEST,
    SLOWEST,
    RANK_ENDS,
};

/* A mean, and the sum of squared deviations from it. */
struct spread {
    double mean, squares;
};

/* As words, this is part of the file format. */
struct rank_comparison {
    uint64_t count;
    struct {
        int64_t rank;
        uint64_t time, bytes;
    } ends[RANK_ENDS];
    struct spread time, bytes; /* the former in seconds */
};

struct rank_comparison rank_comparison_of(int64_t rank, const struct tally *tally);
/* Of equal ranks, the one that was there first stays. */
void rank_comparison_add(struct rank_comparison *ranks, const struct rank_comparison *more);

/* A row of CHUNK_IO_SHARED. Its tail is the tally of all ranks, whose times are dates. */
enum shared_field {
    SHARED_FILE,
    SHARED_API, /* as tallied */
    SHARED_RANKS,
    SHARED_WIDTH = SHARED_RANKS + sizeof(struct rank_comparison) / sizeof(uint64_t),
};
