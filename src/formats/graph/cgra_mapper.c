/* CGRA-Mapper's dfg.json: a list of nodes, each with its id, its LLVM opcode, and the ids before
 * and after it. The nodes get the names that they have in its DOT files, which hold those first
 * two. */
#include "formats/graph/graph.h"

#include "formats/json_parser.h"
#include "formats/json_tree.h"

static bool leads_to(yajl_val node, uint32_t id)
{
    yajl_val successors = json_item(json_member(node, "succ"), 0);
    for (size_t i = 0; i < json_length(successors); i++)
        if (json_index(json_item(successors, i)) == id)
            return true;
    return false;
}

/* Splitting an operation over several cycles repeats ids. Then it is the one that agrees. */
static bool add_edge(yajl_val nodes, const uint32_t ids[], uint32_t source_id, uint32_t to,
                     struct graph *graph, struct error *error)
{
    uint32_t found = UINT32_MAX;
    for (uint32_t from = graph->node_count; from-- > 0;)
        if (ids[from] == source_id &&
            (found == UINT32_MAX || leads_to(json_item(nodes, from), ids[to])))
            found = from;
    return found == UINT32_MAX
               ? fail(error, "node \"%s\": no node has the id %u that is in its \"pre\"",
                      graph->nodes[to].name, source_id)
               : graph_add_edge(graph, found, to, error) != NULL;
}

static bool read_nodes(yajl_val nodes, struct graph *graph, struct error *error)
{
    static uint32_t ids[MAX_NODES];
    for (size_t i = 0; i < json_length(nodes); i++) {
        uint32_t id = json_index_at(json_item(nodes, i), "id");
        const char *opcode = json_string_at(json_item(nodes, i), "org_opt");
        char name[2 * NAME_SIZE];
        if (id == UINT32_MAX || !json_member(json_item(nodes, i), "org_opt") ||
            !json_member(json_item(nodes, i), "pre"))
            return fail(error,
                        "item %zu lacks the whole number \"id\", the \"org_opt\" or \"pre\" of "
                        "CGRA-Mapper's nodes",
                        i);
        snprintf(name, sizeof name, "Node%u%s", id, opcode);
        if (!graph_add_node(graph, name, error))
            return false;
        ids[i] = id;
    }
    for (uint32_t to = 0; to < graph->node_count; to++) {
        yajl_val sources = json_member(json_item(nodes, to), "pre");
        for (size_t i = 0; i < json_length(sources); i++)
            if (!add_edge(nodes, ids, json_index(json_item(sources, i)), to, graph, error))
                return false;
    }
    return true;
}

bool cgra_mapper_read(const struct bytes *text, struct graph *graph, struct error *error)
{
    FILE *stream = fmemopen(text->data, text->size, "r");
    if (!stream)
        return fail(error, "out of memory");
    yajl_val nodes = json_parse(&(struct json_request){"as JSON", .stream = stream}, error);
    fclose(stream);
    graph->syntax = SYNTAX_JSON;
    bool ok = nodes && json_check_integers(nodes, (const char *[]){"id", "pre", NULL}, error) &&
              read_nodes(nodes, graph, error);
    yajl_tree_free(nodes);
    return ok;
}
