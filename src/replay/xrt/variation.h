/* Finds the frames whose results differ from one iteration to another. It looks at the outputs of
 * each frame as that ends, whether or not the program read them. */
#pragma once

#include "accel/model/frame_set.h"
#include "accel/model/memory_map.h"

struct player;

struct variation {
    struct memory_map writers; /* the latest frame that may write each byte */
    uint64_t *digests;         /* from the first iteration, in the order of the walk */
    size_t count, position;
    struct frame_set varying;
};

struct variation *variation_new(void);
/* Give it every step, once that has been acted out. */
bool variation_follow(struct player *player, const struct step *step, struct error *error);
void variation_rewind(struct variation *variation);
void variation_free(struct variation *variation);
