/* A set of frame numbers, at a bit each. Zeroed is empty. */
#pragma once

#include "base/idmap.h"

struct frame_set {
    struct idmap pages;
    uint64_t count;
};

void frame_set_add(struct frame_set *set, uint64_t frame);
bool frame_set_has(const struct frame_set *set, uint64_t frame);
void frame_set_free(struct frame_set *set);
