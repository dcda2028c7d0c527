/* Some of a job's ranks. Zeroed is empty, and its owner frees `ranges`. */
#pragma once

#include "base/containers/bytes.h"
#include "base/range.h"

struct rank_set {
    uint64_t count;
    struct range *ranges; /* in order */
    size_t range_count;
};

/* They come in order, and may repeat. */
void rank_set_add(struct rank_set *set, struct range ranks);

/* "3", "0-2, 5 and 40 more" */
void rank_set_format(const struct rank_set *set, size_t most_ranges, struct bytes *text);
/* The same after "rank" or "ranks", for a message. The caller frees it. */
char *rank_set_text(const struct rank_set *set);
