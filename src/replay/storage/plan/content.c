#include "replay/storage/plan/content.h"

#include "base/app/alloc.h"

#include <stdlib.h>

enum {
    PIECE_BITS = 16,
    STAMP_BITS = 18,
    MOST_STAMPS = 16, /* for one transfer */
};

/* One that is overwritten costs only the order of a read that succeeds either way. */
struct stamp {
    uint32_t round, thread;
};

static const struct planned_thread several;

static void add_thread(const struct planned_thread **known, const struct planned_thread *thread)
{
    *known = !*known || *known == thread ? thread : &several;
}

static bool has_other(const struct planned_thread *known, const struct planned_thread *thread)
{
    return known && known != thread;
}

/* Joins the file's users; with `depends`, after all those so far. */
static void use(struct contents *contents, struct node *node, bool depends)
{
    struct ordering *order = contents->tree->order;
    uint32_t gate = node->resource.gate;
    if (depends)
        order_after_all(order, &node->resource);
    else
        order_use(order, &node->resource);
    if (gate == node->resource.gate)
        return;
    node->content.settled_size = node->content.size;
    node->content.extender = node->content.observer = NULL;
}

/* Returns whether another of the file's users has written there. */
static bool visit_stamps(struct contents *contents, const struct node *node, struct range range,
                         bool writes)
{
    const struct stamp own = {node->resource.round, contents->tree->order->thread->number};
    uint64_t first = range.start >> PIECE_BITS, last = (range.end - 1) >> PIECE_BITS;
    contents->stamps = contents->stamps ?: xcalloc(1 << STAMP_BITS, sizeof *contents->stamps);
    for (uint64_t piece = first; piece <= min_u64(last, first + MOST_STAMPS - 1); piece++) {
        struct stamp *stamp =
            &contents->stamps[(piece + node->number * 0x9e3779b9ULL) % (1 << STAMP_BITS)];
        if (writes)
            *stamp = own;
        else if (own.round && stamp->round == own.round && stamp->thread != own.thread)
            return true;
    }
    return false;
}

/* As far as a hull can tell. */
static bool was_written(const struct node *node, struct range range)
{
    const struct content *content = &node->content;
    return range.start >= content->written.start && range.end <= content->written.end &&
           (!node->is_original || content->bytes_written >= range_size(content->written));
}

static void infer_original(struct contents *contents, struct node *node, struct range range)
{
    struct content *content = &node->content;
    if (!node->origin || node->type != NODE_FILE ||
        (content->has_final_origin && range.end > content->original.end))
        return;
    tree_make_original(contents->tree, node);
    content->original = (struct range){
        content->original.end ? min_u64(content->original.start, range.start) : range.start,
        max_u64(content->original.end, range.end)};
    content->size = max_u64(content->size, range.end);
    content->settled_size = max_u64(content->settled_size, range.end);
}

void content_observe(struct contents *contents, struct node *node)
{
    const struct planned_thread *thread = contents->tree->order->thread;
    use(contents, node, has_other(node->content.extender, thread));
    add_thread(&node->content.observer, thread);
}

void content_extend(struct contents *contents, struct node *node)
{
    const struct planned_thread *thread = contents->tree->order->thread;
    use(contents, node, has_other(node->content.observer, thread));
    add_thread(&node->content.extender, thread);
}

bool content_read(struct contents *contents, struct node *node, struct range range)
{
    struct content *content = &node->content;
    struct ordering *order = contents->tree->order;
    if (range_is_empty(range)) {
        if (range.end > content->size)
            infer_original(contents, node, range);
        content->has_final_origin |= range.end >= content->size;
        content_observe(contents, node);
        return true;
    }
    if (!was_written(node, range))
        infer_original(contents, node, range);
    use(contents, node,
        (range.end > content->settled_size && has_other(content->extender, order->thread)) ||
            (content->bytes_written && visit_stamps(contents, node, range, false)));
    if (range.end <= content->size || !node->name)
        return range.end <= content->size;
    struct range missing = {max_u64(content->size, range.start), range.end};
    content_write(contents, node, missing, false);
    plan_add_step(order->plan, order->thread,
                  (struct io_step){missing.start, range_size(missing), .file = NO_FILE,
                                   .path = tree_path(contents->tree, node->name), .kind = STEP_FILL,
                                   IS_UNTIMED});
    contents->tree->repairs++;
    return true;
}

void content_write(struct contents *contents, struct node *node, struct range range, bool appends)
{
    struct content *content = &node->content;
    if (appends && range.start > content->size && !content->bytes_written)
        infer_original(contents, node, range_at(range.start, 0));
    if (appends) {
        range = range_at(content->size, range_size(range));
        content->has_final_origin = true;
        content_observe(contents, node);
    }
    if (range.end > content->size)
        content_extend(contents, node);
    else
        use(contents, node, false);
    if (range_is_empty(range))
        return;
    uint64_t taken = space_taken_by(node);
    visit_stamps(contents, node, range, true);
    content->written = (struct range){
        content->bytes_written ? min_u64(content->written.start, range.start) : range.start,
        max_u64(content->written.end, range.end)};
    content->size = max_u64(content->size, range.end);
    content->bytes_written = min_u64(content->bytes_written + range_size(range), INT64_MAX);
    tree_note_growth(contents->tree, space_taken_by(node) - taken);
}

void content_truncate(struct contents *contents, struct node *node, uint64_t size)
{
    struct content *content = &node->content;
    uint64_t taken = space_taken_by(node);
    use(contents, node, true);
    order_change(contents->tree->order, &node->resource);
    content->size = content->settled_size = size;
    content->written = range_overlap(content->written, range_at(0, size));
    content->bytes_written = min_u64(content->bytes_written, size);
    content->has_final_origin = true;
    contents->tree->bytes -=
        min_u64(contents->tree->bytes, range_size((struct range){space_taken_by(node), taken}));
}

void contents_free(struct contents *contents)
{
    free(contents->stamps);
}
