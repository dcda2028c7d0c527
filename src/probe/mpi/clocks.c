#include "probe/mpi/clocks.h"

#include "launch/process/origin.h"
#include "store/format/hash.h"

enum {
    ROUND_TRIPS = 8,
};

static void ask_parent(const struct tree *tree, uint64_t to_dates, struct alignment *alignment)
{
    uint64_t shortest = UINT64_MAX;
    for (int i = 0; i < ROUND_TRIPS; i++) {
        uint64_t start = clock_now(), answer = 0;
        tree_send_fixed(tree, tree->parent, &answer, 0);
        tree_receive_fixed(tree, tree->parent, &answer, sizeof answer);
        uint64_t time = clock_now() - start;
        if (time < shortest) {
            shortest = time;
            alignment->offset = (int64_t)(answer - (start + time / 2 + to_dates));
        }
    }
    alignment->error += shortest / 2 + 1;
}

static void answer_child(const struct tree *tree, int child, uint64_t to_aligned_dates)
{
    for (int i = 0; i < ROUND_TRIPS; i++) {
        uint64_t date;
        tree_receive_fixed(tree, child, &date, 0);
        date = clock_now() + to_aligned_dates;
        tree_send_fixed(tree, child, &date, sizeof date);
    }
}

void clocks_align(const struct tree *tree, uint64_t to_dates, struct alignment *alignment)
{
    uint64_t node = node_key();
    struct alignment children[MOST_CHILDREN] = {0};
    *alignment = (struct alignment){alignment->world ?: random_id(), .node = node};
    for (int i = 0; i < tree->child_count; i++) {
        tree_receive_fixed(tree, tree->children[i], &children[i], sizeof *children);
        alignment->has_other_nodes |= children[i].has_other_nodes || children[i].node != node;
    }
    if (tree->parent >= 0) {
        tree_send_fixed(tree, tree->parent, alignment, sizeof *alignment);
        tree_receive_fixed(tree, tree->parent, alignment, sizeof *alignment);
    }
    if (alignment->node != node)
        ask_parent(tree, to_dates, alignment);
    alignment->node = node;
    for (int i = tree->child_count; i-- > 0;) {
        tree_send_fixed(tree, tree->children[i], alignment, sizeof *alignment);
        if (children[i].node != node)
            answer_child(tree, tree->children[i], to_dates + (uint64_t)alignment->offset);
    }
}
