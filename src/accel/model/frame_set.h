/* A set of frame numbers, at a bit each. Zeroed is empty. */
#pragma once

#include "base/containers/idmap.h"

struct frame_set {
    struct idmap pages;
    uint64_t count;
};

void frame_set_add(struct frame_set *set, uint64_t frame);
void frame_set_remove(struct frame_set *set, uint64_t frame);
bool frame_set_has(const struct frame_set *set, uint64_t frame);
/* How many of its frames before `end` are not in `others`, and the last of those. */
uint64_t frame_set_count_missing(const struct frame_set *set, const struct frame_set *others,
                                 uint64_t end, uint64_t *last);
void frame_set_free(struct frame_set *set);
