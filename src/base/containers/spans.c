/* A treap ordered by start. A node's priority is a hash of its address. */
#include "base/containers/spans.h"

#include <stdlib.h>
#include <string.h>

struct span_node {
    struct span_node *left, *right;
    struct range range;
    uint64_t value[];
};

static uint64_t priority_of(const struct span_node *node)
{
    uint64_t mixed = (uintptr_t)node * 0x9e3779b97f4a7c15ULL;
    return (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93ULL;
}

/* Nodes that start before `at` go to `*before`, the others to `*after`. */
static void split(struct span_node *node, uint64_t at, struct span_node **before,
                  struct span_node **after)
{
    while (node) {
        if (node->range.start < at) {
            *before = node;
            before = &node->right;
            node = node->right;
        } else {
            *after = node;
            after = &node->left;
            node = node->left;
        }
    }
    *before = *after = NULL;
}

static struct span_node *join(struct span_node *before, struct span_node *after)
{
    if (!before || !after)
        return before ? before : after;
    if (priority_of(before) > priority_of(after)) {
        before->right = join(before->right, after);
        return before;
    }
    after->left = join(before, after->left);
    return after;
}

static void free_tree(struct span_node *node)
{
    if (!node)
        return;
    free_tree(node->left);
    free_tree(node->right);
    free(node);
}

static struct span_node *first_ending_after(const struct spans *spans, uint64_t at)
{
    struct span_node *found = NULL;
    for (struct span_node *node = spans->root; node;) {
        if (node->range.end > at)
            found = node;
        node = node->range.end > at ? node->left : node->right;
    }
    return found;
}

static struct span_node *node_at(const struct spans *spans, uint64_t at)
{
    struct span_node *node = first_ending_after(spans, at);
    return node && node->range.start <= at ? node : NULL;
}

static struct span_node *new_node(const struct spans *spans, struct range range, const void *value)
{
    struct span_node *node = malloc(sizeof *node + spans->value_size);
    if (node) {
        *node = (struct span_node){.range = range};
        memcpy(node->value, value, spans->value_size);
    }
    return node;
}

static bool holds(const struct spans *spans, const struct span_node *node, const void *value)
{
    return node && value && memcmp(node->value, value, spans->value_size) == 0;
}

bool spans_set(struct spans *spans, struct range range, const void *value)
{
    if (range_is_empty(range))
        return true;
    struct span_node *low = range.start ? node_at(spans, range.start - 1) : NULL;
    struct span_node *high = node_at(spans, range.end);
    if (holds(spans, low, value))
        range.start = low->range.start;
    if (holds(spans, high, value))
        range.end = high->range.end;

    struct span_node *same = value ? node_at(spans, range.start) : NULL;
    if (same && same->range.start == range.start && same->range.end == range.end) {
        memmove(same->value, value, spans->value_size);
        return true;
    }

    bool cuts_high = high && high->range.start < range.end && range.end < high->range.end;
    struct span_node *added = value ? new_node(spans, range, value) : NULL;
    struct span_node *remainder =
        cuts_high ? new_node(spans, (struct range){range.end, high->range.end}, high->value) : NULL;
    if ((value && !added) || (cuts_high && !remainder)) {
        free(added);
        free(remainder);
        return false;
    }
    if (low && low->range.start < range.start)
        low->range.end = range.start;

    struct span_node *before, *covered, *after;
    split(spans->root, range.start, &before, &covered);
    split(covered, range.end, &covered, &after);
    free_tree(covered);
    spans->root = join(join(before, added), join(remainder, after));
    return true;
}

bool spans_next(const struct spans *spans, struct range *rest, struct span *piece)
{
    if (range_is_empty(*rest))
        return false;
    const struct span_node *node = first_ending_after(spans, rest->start);
    *piece = (struct span){.range = *rest};
    if (node && node->range.start <= rest->start) {
        piece->range.end = min_u64(rest->end, node->range.end);
        piece->value = node->value;
    } else if (node) {
        piece->range.end = min_u64(rest->end, node->range.start);
    }
    rest->start = piece->range.end;
    return true;
}

void spans_free(struct spans *spans)
{
    free_tree(spans->root);
    spans->root = NULL;
}
