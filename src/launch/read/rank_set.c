#include "launch/read/rank_set.h"

#include "base/app/alloc.h"

#include <inttypes.h>

enum {
    NAMED_RANGES = 12,
};

void rank_set_add(struct rank_set *set, struct range ranks)
{
    struct range *last = set->range_count ? &set->ranges[set->range_count - 1] : NULL;
    ranks.start = max_u64(ranks.start, last ? last->end : 0);
    if (range_is_empty(ranks))
        return;
    set->count += range_size(ranks);
    if (last && last->end == ranks.start)
        last->end = ranks.end;
    else
        *APPEND(set->ranges, set->range_count) = ranks;
}

void rank_set_format(const struct rank_set *set, size_t most_ranges, struct bytes *text)
{
    uint64_t left = set->count;
    for (size_t i = 0; i < min_u64(set->range_count, most_ranges); i++) {
        struct range ranks = set->ranges[i];
        bytes_format(text, "%s%" PRIu64, i ? ", " : "", ranks.start);
        if (range_size(ranks) > 1)
            bytes_format(text, "-%" PRIu64, ranks.end - 1);
        left -= range_size(ranks);
    }
    if (left)
        bytes_format(text, " and %" PRIu64 " more", left);
    require_memory(!text->failed);
}

char *rank_set_text(const struct rank_set *set)
{
    struct bytes text = {0};
    bytes_format(&text, "%s ", set->count == 1 ? "rank" : "ranks");
    rank_set_format(set, NAMED_RANGES, &text);
    return (char *)text.data;
}
