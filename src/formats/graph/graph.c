#include "formats/graph/graph.h"

#include <stdio.h>

bool copy_name(char destination[NAME_SIZE], const char *name, struct error *error)
{
    return snprintf(destination, NAME_SIZE, "%s", name) < NAME_SIZE ||
           fail(error, "a name has at most %d bytes", NAME_SIZE - 1);
}

struct drawn_node *graph_add_node(struct graph *graph, const char *name, struct error *error)
{
    if (graph->node_count == MAX_NODES) {
        error_set(error, "it has more nodes than the limit of %d", MAX_NODES);
        return NULL;
    }
    struct drawn_node *node = &graph->nodes[graph->node_count++];
    return copy_name(node->name, name, error) || fail_in(error, "node \"%s\"", node->name) ? node
                                                                                           : NULL;
}

struct drawn_edge *graph_add_edge(struct graph *graph, size_t from, size_t to, struct error *error)
{
    if (graph->edge_count == MAX_EDGES) {
        error_set(error, "it has more edges than the limit of %d", MAX_EDGES);
        return NULL;
    }
    struct drawn_edge *edge = &graph->edges[graph->edge_count++];
    edge->from = (uint16_t)from;
    edge->to = (uint16_t)to;
    return edge;
}
