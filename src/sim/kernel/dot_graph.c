#include "sim/kernel/dot_graph.h"

#include "base/containers/bytes.h"
#include "base/limits.h"
#include "base/text/text.h"

#include <cgraph.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

/* cgraph's error callback has no context. */
static struct bytes complaints;

static int note_complaint(char *text)
{
    bytes_format(&complaints, "%s", text);
    return 0;
}

/* Warnings count too: each means that cgraph guessed. */
static bool check_complaints(struct error *error)
{
    if (complaints.size == 0)
        return true;
    const char *text = (const char *)complaints.data, *label_end = strstr(text, ": ");
    text = label_end ? label_end + 2 : text;
    if (strstr(text, "memory exhausted") || strstr(text, "nested more than"))
        return fail(error, "subgraphs nest deeper than the limit of %d, or a statement is too long",
                    DEEPEST_SUBGRAPH);
    return fail(error, "%.*s%s", (int)strcspn(text, "\n"), text,
                strstr(text, "badly delimited") ? "; put it in quotes" : "");
}

static bool nests_within(Agraph_t *graph, unsigned levels)
{
    for (Agraph_t *inner = agfstsubg(graph); inner; inner = agnxtsubg(inner))
        if (levels == 0 || !nests_within(inner, levels - 1))
            return false;
    return true;
}

static bool read_graph(char *text, size_t size, Agraph_t **graph, struct error *error)
{
    FILE *stream = fmemopen(text, size, "r");
    if (!stream)
        return fail(error, "out of memory");
    agseterrf(note_complaint);
    *graph = agread(stream, NULL);
    bool has_second = *graph && agread(stream, NULL);
    fclose(stream);
    if (!check_complaints(error))
        return false;
    if (!*graph || has_second)
        return fail(error, "a kernel's file holds exactly one graph");
    if (!agisdirected(*graph))
        return fail(error, "a kernel is a digraph, with -> for its edges");
    /* To DOT a no-break space is a letter, so the attribute after one would be ignored. */
    for (int kind = AGRAPH; kind <= AGEDGE; kind++)
        for (Agsym_t *symbol = NULL; (symbol = agnxtattr(*graph, kind, symbol));)
            if (strstr(symbol->name, "\u00a0") || strstr(symbol->name, "\u201c"))
                return fail(error, "there is no attribute \"%s\"", symbol->name);
    return nests_within(*graph, DEEPEST_SUBGRAPH) ||
           fail(error, "subgraphs nest deeper than the limit of %d", DEEPEST_SUBGRAPH);
}

/* The value without the spaces around it, or "". The name may be in any letter case. */
static const char *attribute(void *object, const char *name)
{
    Agraph_t *graph = agroot(object);
    int kind = agobjkind(object) == AGNODE ? AGNODE : AGEDGE;
    for (Agsym_t *symbol = NULL; (symbol = agnxtattr(graph, kind, symbol));) {
        char *value = agxget(object, symbol);
        if (strcasecmp(symbol->name, name) != 0 || !value[0])
            continue;
        while (isspace((unsigned char)*value))
            value++;
        size_t size = strlen(value);
        while (size > 0 && isspace((unsigned char)value[size - 1]))
            size--;
        char *trimmed = strndup(value, size);
        const char *owned_by_graph = trimmed ? agstrdup(graph, trimmed) : value;
        free(trimmed);
        return owned_by_graph;
    }
    return "";
}

static bool copy_name(char destination[NAME_SIZE], const char *name, struct error *error)
{
    return snprintf(destination, NAME_SIZE, "%s", name) < NAME_SIZE ||
           fail(error, "a name has at most %d bytes", NAME_SIZE - 1);
}

static bool read_operation(Agnode_t *from, struct node *node, struct error *error)
{
    const char *type = attribute(from, "type"), *opcode = attribute(from, "opcode");
    bool is_op = !type[0] || strcasecmp(type, "op") == 0;
    const char *name = is_op ? opcode : type;
    if (!name[0])
        return fail(error, "it has no %s", type[0] ? "opcode" : "type or opcode; is it misspelt?");
    node->operation = operation_find(name);
    if (!node->operation)
        return fail(error, "unknown %s \"%s\"", is_op ? "operation" : "type", name);
    return !opcode[0] || operation_find(opcode) == node->operation ||
           fail(error, "type=%s contradicts opcode=%s", type, opcode);
}

static bool read_value(Agnode_t *from, struct node *node, struct error *error)
{
    enum role role = node->operation->role;
    const char *value = attribute(from, "value");
    if (!value[0])
        value = attribute(from, "const_value");
    if (!value[0])
        return role != ROLE_CONST || fail(error, "a const needs a value");
    if (role != ROLE_CONST && role != ROLE_CARRY && role != ROLE_INIT)
        return fail(error, "%s takes no value; connect a const node", node->operation->name);
    return datatype_parse(node->datatype, value, &node->value, error);
}

static bool read_node(Agnode_t *from, struct node *node, struct error *error)
{
    if (!copy_name(node->name, agnameof(from), error) ||
        !copy_name(node->array, attribute(from, "array"), error) ||
        !read_operation(from, node, error))
        return false;
    const char *datatype = attribute(from, "datatype");
    node->datatype = datatype_find(datatype[0] ? datatype : "int");
    if (!node->datatype)
        return fail(error, "unknown datatype \"%s\"", datatype);
    return read_value(from, node, error);
}

/* cgraph numbers nodes from 1, in the order of their first mention. */
static uint16_t index_of(Agnode_t *node)
{
    return (uint16_t)(AGSEQ(node) - 1);
}

static bool read_source(Agedge_t *edge, struct source *source, struct error *error)
{
    const char *when = attribute(edge, "when");
    bool is_false = strcasecmp(when, "false") == 0;
    *source = (struct source){true, is_false, index_of(agtail(edge))};
    return is_false || !when[0] || strcasecmp(when, "true") == 0 ||
           fail(error, "when=%s is neither true nor false", when);
}

static bool connect_edge(Agedge_t *edge, struct node *node, struct error *error)
{
    const char *text = attribute(edge, "operand");
    uint64_t operand = 0;
    if (!text[0])
        while (operand < MAX_OPERANDS - 1 && node->operands[operand].connected)
            operand++;
    else if (!parse_count(text, &operand) || operand >= strlen(node->operation->operands))
        return fail(error, "%s has no operand %s", node->operation->name, text);
    if (node->operands[operand].connected)
        return fail(error, "two edges lead to operand %s", text);
    return read_source(edge, &node->operands[operand], error);
}

/* Edges that name their operand choose first; the others follow in the order of the file. */
static bool comes_before(Agedge_t *a, Agedge_t *b)
{
    bool a_names = attribute(a, "operand")[0], b_names = attribute(b, "operand")[0];
    return a_names != b_names ? a_names : AGSEQ(a) < AGSEQ(b);
}

static bool read_operands(Agnode_t *from, struct node *node, struct error *error)
{
    Agraph_t *graph = agroot(from);
    Agedge_t *edges[MAX_OPERANDS];
    size_t count = 0, most = strlen(node->operation->operands);
    for (Agedge_t *edge = agfstin(graph, from); edge; edge = agnxtin(graph, edge)) {
        if (count == most)
            return fail(error, "%s takes %s, but more edges lead to it", node->operation->name,
                        count_text(most, "operand").text);
        size_t place = count++;
        for (; place > 0 && comes_before(edge, edges[place - 1]); place--)
            edges[place] = edges[place - 1];
        edges[place] = edge;
    }
    for (size_t i = 0; i < count; i++)
        if (!connect_edge(edges[i], node, error))
            return false;
    return true;
}

bool dot_graph_parse(char *text, size_t size, struct kernel *kernel, struct error *error)
{
    Agraph_t *graph;
    if (!read_graph(text, size, &graph, error) ||
        !kernel_create(kernel, (size_t)agnnodes(graph), error))
        return false;
    for (Agnode_t *from = agfstnode(graph); from; from = agnxtnode(graph, from)) {
        struct node *node = &kernel->nodes[index_of(from)];
        if (!read_node(from, node, error) || !read_operands(from, node, error))
            return fail_at_node(error, node);
    }
    return kernel_finish(kernel, error);
}
