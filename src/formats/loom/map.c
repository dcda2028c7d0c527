/* LOOM's map.json: where the kernel's nodes lie, and which way its edges go. It knows hardware
 * ports only by the names of their owners. */
#include "base/app/alloc.h"
#include "formats/json_tree.h"
#include "formats/loom/parts.h"
#include "store/format/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* A function unit is known by its PE's name and its own; a boundary by its side and ordinal. */
static uint64_t key_of(const char *component, const char *unit, uint32_t ordinal)
{
    return 31 * checksum_of(component, strlen(component)) + checksum_of(unit, strlen(unit)) +
           ordinal;
}

static void read_ports(yajl_val table, struct parts *parts)
{
    struct idmap owners = {0};
    for (uint32_t e = 0; e < parts->design.count.elements; e++) {
        struct element *element = &parts->design.elements[e];
        require_memory(idmap_put(
            &owners, key_of(element->component, element->operation, element->ordinal), element));
    }
    yajl_val port;
    for (size_t i = 0; (port = json_item(table, i)); i++) {
        const char *kind = json_string_at(port, "kind");
        uint32_t id = json_index_at(port, "id"), index = json_index_at(port, "index");
        bool is_boundary = strncmp(kind, "module_", 7) == 0;
        const struct element *owner = idmap_get(
            &owners, is_boundary ? key_of(kind, "", index)
                     : strcmp(kind, "fu") == 0
                         ? key_of(json_string_at(port, "pe"), json_string_at(port, "fu"), NO_INDEX)
                         : key_of(json_string_at(port, "name"), "", NO_INDEX));
        if (owner && !idmap_get(&parts->ports_by_id, id))
            parts_add_port(parts, id, owner, is_boundary ? 0 : index);
    }
    idmap_free(&owners);
}

static uint32_t add_node(struct parts *parts, uint32_t element, const char *name,
                         const char *operation)
{
    struct design *design = &parts->design;
    *APPEND(design->nodes, design->count.nodes) =
        (struct graph_node){element, parts_text(parts, name, strlen(name)),
                            parts_text(parts, operation, strlen(operation))};
    return design->count.nodes - 1;
}

/* `nodes` has 1 + the first node on each element. An element that the file does not map gets one.
 */
static uint32_t node_on(struct parts *parts, uint32_t nodes[], uint32_t element)
{
    const struct element *of = &parts->design.elements[element];
    if (!nodes[element])
        nodes[element] = 1 + add_node(parts, element, of->name, element_kind_names[of->kind]);
    return nodes[element] - 1;
}

static void read_route(yajl_val path, struct parts *parts, uint32_t nodes[])
{
    struct design *design = &parts->design;
    uint32_t first = design->count.steps;
    for (size_t i = 0; i + 1 < json_length(path); i += 2) {
        uint32_t channel = parts_channel(parts, json_index(json_item(path, i)),
                                         json_index(json_item(path, i + 1)));
        if (channel != NO_INDEX)
            *APPEND(design->steps, design->count.steps) = channel;
    }
    if (design->count.steps == first)
        return;
    const struct channel *start = &design->channels[design->steps[first]],
                         *end = &design->channels[design->steps[design->count.steps - 1]];
    struct graph_edge edge = {
        .operand = end->to_port, start->from_port, first, design->count.steps - first};
    edge.from = node_on(parts, nodes, start->from);
    edge.to = node_on(parts, nodes, end->to);
    *APPEND(design->edges, design->count.edges) = edge;
}

bool read_map(const char *path, struct parts *parts, struct error *error)
{
    static const char *const integers[] = {"id", "index", "hw_node", "sw_node", "path", NULL};
    yajl_val tree = json_tree_read(path, integers, error),
             mappings = json_member(tree, "node_mappings"), one;
    uint32_t *nodes = xcalloc(parts->design.count.elements + 1, sizeof *nodes);
    read_ports(json_member(tree, "port_table"), parts);
    for (size_t i = 0; (one = json_item(mappings, i)); i++) {
        uintptr_t place =
            (uintptr_t)idmap_get(&parts->elements_by_id, json_index_at(one, "hw_node"));
        const char *operation = json_string_at(one, "sw_op");
        char *name =
            xformat("%s#%" PRIu32, *operation ? operation : "node", json_index_at(one, "sw_node"));
        uint32_t node = add_node(parts, (uint32_t)(place - 1), name, operation);
        if (place && !nodes[place - 1])
            nodes[place - 1] = 1 + node;
        free(name);
    }
    for (size_t i = 0; (one = json_item(json_member(tree, "edge_routings"), i)); i++)
        read_route(json_member(one, "path"), parts, nodes);
    if (tree && !mappings)
        error_set(error, "%s: not a LOOM mapping: it has no node_mappings", path);
    free(nodes);
    yajl_tree_free(tree);
    return mappings;
}
