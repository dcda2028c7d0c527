/* A process forgets names that it has not used for long, and numbers them anew if they return. The
 * tallies of such a file add up, but for a switch between reading and writing that falls between
 * two of them. This finds those. Zeroed is empty. */
#pragma once

#include "base/cursor.h"

struct rejoining {
    struct stretch *stretches;
    size_t count;
};

/* Takes a tally of one stream. `identity` is the same for all the numbers of a file. */
void rejoin_add(struct rejoining *work, const void *identity, uint32_t number, uint8_t api,
                struct cursor packed);
/* Gives a tally for each switch, and leaves `work` empty. */
void rejoin_end(struct rejoining *work,
                void (*take)(void *context, uint32_t file, uint8_t api, struct cursor packed),
                void *context);
