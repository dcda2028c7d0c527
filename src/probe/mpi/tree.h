/* Messages along a binomial tree of the ranks, on a communicator of our own. The ranks below each
 * one follow it directly, and so do its children in turn.
 *
 * Every rank must take every step, whatever has gone wrong on it. So a message whose bytes have
 * `failed` set is sent as that fact, and one that there is no memory for is received as such. */
#pragma once

#include "base/containers/bytes.h"
#include "probe/mpi/library.h"

enum {
    MOST_CHILDREN = 31,
};

struct tree {
    word communicator;
    int rank, size, parent; /* the last is -1 for rank 0 */
    int child_count, children[MOST_CHILDREN];
};

/* Collective. */
bool tree_make(struct tree *tree, word world, int rank, int size);

/* For a size that both sides know. What cannot be received stays as it is. */
void tree_send_fixed(const struct tree *tree, int peer, const void *data, size_t size);
void tree_receive_fixed(const struct tree *tree, int peer, void *data, size_t size);

void tree_send(const struct tree *tree, int peer, const struct bytes *message);
/* Replaces `message`. */
void tree_receive(const struct tree *tree, int peer, struct bytes *message);

/* Gives rank 0's to all. */
void tree_spread_fixed(const struct tree *tree, void *data, size_t size);
void tree_spread(const struct tree *tree, struct bytes *message);
