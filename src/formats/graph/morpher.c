/* Morpher's *DFG.xml. It has several roots, and no spaces between some attributes, so no library
 * for XML takes it.
 *
 *   <Node idx="6" CONST="80"> <OP>ADD</OP> <BasePointerName size="80">B</BasePointerName>
 *     <Inputs> <Input idx="15"/> </Inputs>
 *     <Outputs> <Output idx="7" nextiter="0" NPB="0" type="I2"/> </Outputs>
 *     <RecParents> <RecParent idx="8"/> </RecParents> </Node> */
#include "formats/graph/graph.h"

#include "base/app/alloc.h"

#include <stdio.h>
#include <stdlib.h>

struct word {
    char text[NAME_SIZE];
};

/* Each node is a string of its own, in a copy of the file. */
struct reading {
    struct graph *graph;
    struct morpher_node {
        const char *text;
        struct word id, variable;
        bool gives_data, gives_predicate, takes_constant;
    } nodes[MAX_NODES];
    struct error *error;
};

static void set_text(char attribute[NAME_SIZE], const char *text)
{
    snprintf(attribute, NAME_SIZE, "%s", text);
}

/* The next tag of that name, or NULL. */
static const char *find_tag(const char *text, const char *name)
{
    size_t length = strlen(name);
    while ((text = strchr(text, '<')) &&
           (strncmp(text + 1, name, length) != 0 || !strchr(" \t\n/>", text[1 + length])))
        text++;
    return text;
}

static struct word word_at(const char *start, const char *stops)
{
    struct word word;
    start += strspn(start, " \t\n");
    snprintf(word.text, sizeof word.text, "%.*s", (int)strcspn(start, stops), start);
    return word;
}

static struct word attribute_of(const char *tag, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = tag + 1; *at && *at != '>' && *at != '<'; at++)
        if (strchr(" \t\n\"'", at[-1]) && strncmp(at, name, length) == 0 && at[length] == '=' &&
            (at[length + 1] == '"' || at[length + 1] == '\''))
            return word_at(at + length + 2, "\"' \t\n");
    return (struct word){""};
}

static struct word content_of(const char *text, const char *name)
{
    const char *tag = find_tag(text, name), *end = tag ? strchr(tag, '>') : NULL;
    return word_at(end ? end + 1 : "", "< \t\n");
}

static bool add_node(struct reading *work, const char *text)
{
    struct word id = attribute_of(text, "idx"), opcode = content_of(text, "OP");
    char name[2 * NAME_SIZE];
    if (!*id.text || !*opcode.text)
        return fail(work->error, "<Node> number %u has no idx or no <OP>",
                    work->graph->node_count + 1);
    snprintf(name, sizeof name, "%s_%s", opcode.text, id.text);
    struct drawn_node *node = graph_add_node(work->graph, name, work->error);
    if (!node)
        return false;
    work->nodes[node - work->graph->nodes] =
        (struct morpher_node){text, id, .variable = content_of(text, "BasePointerName")};
    set_text(node->attributes[NODE_OPCODE], opcode.text);
    char *constant = node->attributes[NODE_IMMEDIATE];
    set_text(constant, attribute_of(text, "CONST").text);
    if (*constant && strcmp(opcode.text, "SEXT") == 0) /* the high half has the source's bytes */
        snprintf(constant, NAME_SIZE, "%lu", 8 * (strtoul(constant, NULL, 10) >> 16));
    return true;
}

static bool split_nodes(struct reading *work, char *text)
{
    for (char *start; (start = (char *)find_tag(text, "Node"));) {
        char *end = (char *)find_tag(start, "/Node");
        if (!end)
            return fail(work->error, "it is cut short in the <Node> with idx=\"%s\"",
                        attribute_of(start, "idx").text);
        *end = 0;
        text = end + 1;
        if (!add_node(work, start))
            return false;
    }
    return find_tag(text, "/DFG") ||
           fail(work->error, "it has no </DFG>: it is cut short, or no graph of Morpher's");
}

static bool lists_input(const struct morpher_node *node, const char *id)
{
    for (const char *tag = node->text; (tag = find_tag(tag + 1, "Input"));)
        if (strcmp(attribute_of(tag, "idx").text, id) == 0)
            return true;
    return false;
}

/* Some versions of Morpher gave two nodes one idx. Then it is the one that names `from` in turn. */
static struct drawn_edge *add_edge(struct reading *work, uint32_t from, const char *tag)
{
    struct graph *graph = work->graph;
    struct word id = attribute_of(tag, "idx");
    uint32_t found = UINT32_MAX;
    for (uint32_t to = 0; to < graph->node_count; to++) {
        if (strcmp(work->nodes[to].id.text, id.text) != 0)
            continue;
        const struct drawn_edge *latest =
            graph->edges + graph->edge_count - (graph->edge_count > 0);
        if (found == UINT32_MAX || !lists_input(&work->nodes[found], work->nodes[from].id.text) ||
            (latest->from == from && latest->to == found))
            found = to;
    }
    if (found != UINT32_MAX)
        return graph_add_edge(graph, from, found, work->error);
    error_set(work->error, "node \"%s\": no node has the idx \"%s\" that it leads to",
              graph->nodes[from].name, id.text);
    return NULL;
}

/* "I3" is both operands. */
static bool add_output(struct reading *work, uint32_t from, const char *tag)
{
    struct word type = attribute_of(tag, "type");
    bool is_both = strcmp(type.text, "I3") == 0, is_predicate = strcmp(type.text, "P") == 0;
    struct drawn_edge *edge = add_edge(work, from, tag);
    if (!edge)
        return false;
    work->nodes[from].gives_data |= *type.text != 'P';
    work->nodes[from].gives_predicate |= is_predicate;
    work->nodes[edge->to].takes_constant |=
        strcmp(work->graph->nodes[from].attributes[NODE_OPCODE], "MOVC") == 0;
    set_text(edge->attributes[EDGE_OPERAND], is_both ? "I1" : type.text);
    set_text(edge->attributes[EDGE_DIST], attribute_of(tag, "nextiter").text);
    if (is_predicate && !*attribute_of(tag, "NPB").text) /* older files do not say which way */
        set_text(edge->attributes[EDGE_OPERAND], "P?");
    if (is_predicate && strcmp(attribute_of(tag, "NPB").text, "1") == 0)
        set_text(edge->attributes[EDGE_WHEN], "false");
    struct drawn_edge *second = is_both ? graph_add_edge(work->graph, 0, 0, work->error) : NULL;
    if (second) {
        *second = *edge;
        set_text(second->attributes[EDGE_OPERAND], "I2");
    }
    return second || !is_both;
}

/* A store's <RecParent> is a load that must wait for it in the next iteration. */
static bool add_edges(struct reading *work, uint32_t from)
{
    for (const char *tag = work->nodes[from].text; (tag = find_tag(tag + 1, "Output"));)
        if (!add_output(work, from, tag))
            return false;
    for (const char *tag = work->nodes[from].text; (tag = find_tag(tag + 1, "RecParent"));) {
        struct drawn_edge *edge = add_edge(work, from, tag);
        if (!edge)
            return false;
        set_text(edge->attributes[EDGE_KIND], "alias");
        set_text(edge->attributes[EDGE_DIST], "1");
    }
    return true;
}

/* Morpher holds back only the stores of a basic block. A division there may have no divisor unless
 * the block's predicate holds, so it gets that too. */
static bool guard_division(struct reading *work, uint32_t index)
{
    struct graph *graph = work->graph;
    if (strcmp(graph->nodes[index].attributes[NODE_OPCODE], "DIV") != 0)
        return true;
    struct word block = attribute_of(work->nodes[index].text, "BB");
    for (const struct drawn_edge *edge = graph->edges; edge < graph->edges + graph->edge_count;
         edge++) {
        if (strcmp(edge->attributes[EDGE_OPERAND], "P") != 0 ||
            strncmp(graph->nodes[edge->to].attributes[NODE_OPCODE], "STORE", 5) != 0 ||
            strcmp(attribute_of(work->nodes[edge->to].text, "BB").text, block.text) != 0)
            continue;
        struct drawn_edge *copy = graph_add_edge(graph, edge->from, index, work->error);
        if (copy)
            memcpy(copy->attributes, edge->attributes, sizeof copy->attributes);
        return copy;
    }
    return true;
}

/* The host starts the loop by a flag in memory, which the graph polls and clears; and the graph
 * sets another as it ends. Older files do not name these flags. */
static void mark_handshake(const struct morpher_node *node, struct drawn_node *drawn)
{
    char *opcode = drawn->attributes[NODE_OPCODE];
    const char *name = node->variable.text;
    bool is_flag = strcmp(name, "loopstart") == 0 || strcmp(name, "loopend") == 0;
    bool may_be_flag = !*name && *drawn->attributes[NODE_IMMEDIATE];
    if (strncmp(opcode, "LOAD", 4) == 0 &&
        (is_flag || (!*name && node->gives_predicate && !node->gives_data)))
        set_text(opcode, "LOOPSTART");
    else if (strncmp(opcode, "STORE", 5) == 0 && (is_flag || (may_be_flag && node->takes_constant)))
        set_text(opcode, "HANDSHAKE");
}

/* OLOAD and OSTORE pass a variable into the loop or out of it, and take its name. Each use of one
 * may have its own OLOAD. */
static bool name_variable(struct reading *work, uint32_t index)
{
    struct drawn_node *nodes = work->graph->nodes;
    char *opcode = nodes[index].attributes[NODE_OPCODE];
    const char *variable = work->nodes[index].variable.text;
    bool is_load = strncmp(opcode, "OLOAD", 5) == 0;
    if (!*variable || (!is_load && strncmp(opcode, "OSTORE", 6) != 0))
        return true;
    for (uint32_t first = 0; first < index; first++) {
        if (strcmp(nodes[first].name, variable) != 0)
            continue;
        if (!is_load || strcmp(nodes[first].attributes[NODE_OPCODE], opcode) != 0)
            return true;
        set_text(opcode, "CMERGE");
        *nodes[index].attributes[NODE_IMMEDIATE] = 0;
        return graph_add_edge(work->graph, first, index, work->error);
    }
    return copy_name(nodes[index].name, variable, work->error);
}

bool morpher_read(const struct bytes *text, struct graph *graph, struct error *error)
{
    struct reading *work = xcalloc(1, sizeof *work);
    char *copy = xstrdup((const char *)text->data);
    work->graph = graph;
    work->error = error;
    graph->syntax = SYNTAX_XML;
    bool ok = split_nodes(work, copy);
    for (uint32_t i = 0; ok && i < graph->node_count; i++)
        ok = add_edges(work, i);
    for (uint32_t i = 0; ok && i < graph->node_count; i++) {
        mark_handshake(&work->nodes[i], &graph->nodes[i]);
        ok = name_variable(work, i) && guard_division(work, i);
    }
    free(copy);
    free(work);
    return ok;
}
