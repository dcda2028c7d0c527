#include "probe/mpi/tree.h"

#include "base/range.h"

#include <string.h>

#define HAS_FAILED UINT64_MAX

/* The first piece starts with the size, and for most messages is the only one. */
static struct {
    uint64_t size;
    uint8_t data[256 << 10];
} piece;

bool tree_make(struct tree *tree, word world, int rank, int size)
{
    *tree = (struct tree){.rank = rank, .size = size, .parent = rank ? rank & (rank - 1) : -1};
    for (int64_t step = 1; !(rank & step) && rank + step < size; step *= 2)
        tree->children[tree->child_count++] = (int)(rank + step);
    return MPI(Comm_dup, world, (word)&tree->communicator) &&
           MPI(Comm_set_errhandler, tree->communicator, mpi.returning_errors);
}

void tree_send_fixed(const struct tree *tree, int peer, const void *data, size_t size)
{
    (void)MPI(Send, (word)data, size, mpi.byte, (word)peer, 0, tree->communicator);
}

void tree_receive_fixed(const struct tree *tree, int peer, void *data, size_t size)
{
    (void)MPI(Recv, (word)data, size, mpi.byte, (word)peer, 0, tree->communicator, MPI_STATUS);
}

void tree_send(const struct tree *tree, int peer, const struct bytes *message)
{
    size_t size = message->failed ? 0 : message->size, done = 0;
    piece.size = message->failed ? HAS_FAILED : size;
    do {
        size_t length = min_u64(size - done, sizeof piece.data);
        if (length)
            memcpy(piece.data, message->data + done, length);
        tree_send_fixed(tree, peer, &piece, sizeof piece.size + length);
        done += length;
    } while (done < size);
}

void tree_receive(const struct tree *tree, int peer, struct bytes *message)
{
    size_t done = 0;
    message->size = 0;
    do {
        piece.size = HAS_FAILED;
        tree_receive_fixed(tree, peer, &piece, sizeof piece);
        if (piece.size == HAS_FAILED) {
            message->failed = true;
            return;
        }
        size_t length = min_u64(piece.size - done, sizeof piece.data);
        bytes_append(message, piece.data, length);
        done += length;
    } while (done < piece.size);
}

/* The last child has the most ranks below it, and so is served first. */
void tree_spread_fixed(const struct tree *tree, void *data, size_t size)
{
    if (tree->parent >= 0)
        tree_receive_fixed(tree, tree->parent, data, size);
    for (int i = tree->child_count; i-- > 0;)
        tree_send_fixed(tree, tree->children[i], data, size);
}

void tree_spread(const struct tree *tree, struct bytes *message)
{
    if (tree->parent >= 0)
        tree_receive(tree, tree->parent, message);
    for (int i = tree->child_count; i-- > 0;)
        tree_send(tree, tree->children[i], message);
}
