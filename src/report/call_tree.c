#include "report/call_tree.h"

#include "base/app/alloc.h"
#include "formats/json.h"
#include "input/sites.h"
#include "storage/counters/module.h"

#include <stdlib.h>

enum {
    FINEST = 5000, /* a node is left out if it has under one in so many of the time and the bytes */
};

struct call_node {
    const struct call_node *parent;
    uint32_t name, line;
    uint64_t time, bytes; /* with those of the nodes below */
    uint64_t number;      /* in the page, from 1 */
};

struct descent {
    struct call_tree *tree;
    struct call_node *node;
    uint64_t time, bytes;
};

static void descend(struct descent *at, const char *name, const char *line)
{
    struct call_tree *tree = at->tree;
    struct call_node wanted = {at->node, names_add(&tree->names, name),
                               .line = names_add(&tree->names, line)};
    uint64_t key = checksum_of(&wanted, offsetof(struct call_node, time));
    if (!(at->node = idmap_get(&tree->by_key, key))) {
        at->node = *APPEND(tree->nodes, tree->count) =
            pool_copy(&tree->pool, &wanted, sizeof wanted);
        require_memory(idmap_put(&tree->by_key, key, at->node));
    }
    at->node->time += at->time;
    at->node->bytes += at->bytes;
}

static void descend_through(struct descent *at, const struct code_place *place)
{
    for (size_t i = max_u64(place->line_count, 1); i-- > 0;) {
        const struct source_line *line = place->line_count ? &place->lines[i] : NULL;
        char *text = site_text(place, line);
        descend(at, line && *line->function ? line->function : text, text);
        free(text);
    }
}

/* A format's bytes are moved again by the calls beneath it. */
static void add_site(const struct call_site *site, void *context)
{
    struct call_tree *tree = context;
    const struct stack *stack = site->sum->stack;
    const struct module *module = module_named(site->module);
    const uint64_t *figures = site->sum->figures;
    struct descent at = {tree, NULL, u64_of((double)figures[FIGURE_TIME] * site->own_share),
                         module && module->traits & IS_FORMAT
                             ? 0
                             : figures[FIGURE_BYTES + OP_READ] + figures[FIGURE_BYTES + OP_WRITE]};
    tree->time += at.time;
    tree->bytes += at.bytes;
    tree->has_estimates |= site->sum->is_estimate;
    if (!stack)
        descend(&at, "[not sampled]", NULL);
    for (size_t i = stack ? stack->count : 0; i-- > 0;)
        descend_through(&at, stack->places[i]);
    char *call = xformat("%s %s", site->module, site->operation);
    descend(&at, call, NULL);
    free(call);
}

bool call_tree_add_job(struct call_tree *tree, struct io_job *job)
{
    return visit_call_sites(job, add_site, tree) > 0;
}

void call_tree_write(struct call_tree *tree, const char *key)
{
    uint64_t count = 0;
    json_begin_object(key);
    json_count("time_ns", tree->time);
    json_count("bytes", tree->bytes);
    json_flag("has_estimates", tree->has_estimates);
    json_begin_array("nodes");
    for (size_t i = 0; i < tree->count; i++) {
        struct call_node *node = tree->nodes[i];
        if (node->time <= tree->time / FINEST && node->bytes <= tree->bytes / FINEST)
            continue;
        node->number = ++count;
        const uint64_t fields[] = {node->parent ? node->parent->number : 0,
                                   names_use(&tree->names, node->name),
                                   names_use(&tree->names, node->line), node->time, node->bytes};
        json_counts(NULL, fields, COUNT_OF(fields));
    }
    json_end_array();
    names_write(&tree->names, "names");
    json_end_object();
}

void call_tree_free(struct call_tree *tree)
{
    free(tree->nodes);
    idmap_free(&tree->by_key);
    names_free(&tree->names);
    pool_free(&tree->pool);
}
