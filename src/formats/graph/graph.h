/* A graph as a file has it, whatever the syntax. It has no pointers, so a child can fill it in. */
#pragma once

#include "base/containers/bytes.h"
#include "sim/kernel/kernel.h"

enum node_attribute {
    NODE_TYPE,
    NODE_OPCODE,
    NODE_DATATYPE,
    NODE_ARRAY,
    NODE_VALUE,
    NODE_CONST_VALUE,
    NODE_CONSTVAL,
    NODE_FLOAT32,
    NODE_MEMNAME,
    NODE_CMPMODE,
    NODE_IMMEDIATE, /* a constant for the operand that has no edge; DOT has no name for it */
    NODE_ATTRIBUTES,
};

enum edge_attribute {
    EDGE_OPERAND,
    EDGE_WHEN,
    EDGE_DEPTH,
    EDGE_DIST,
    EDGE_KIND,
    EDGE_ATTRIBUTES,
};

enum syntax {
    SYNTAX_DOT,
    SYNTAX_XML,
    SYNTAX_JSON,
};

/* An attribute that is absent is "". */
struct graph {
    enum syntax syntax;
    char name[NAME_SIZE];
    uint32_t node_count, edge_count;
    struct drawn_node {
        char name[NAME_SIZE], attributes[NODE_ATTRIBUTES][NAME_SIZE];
    } nodes[MAX_NODES];
    struct drawn_edge {
        uint16_t from, to;
        char attributes[EDGE_ATTRIBUTES][NAME_SIZE];
    } edges[MAX_EDGES];
};

/* These give NULL past the limit. */
struct drawn_node *graph_add_node(struct graph *graph, const char *name, struct error *error);
struct drawn_edge *graph_add_edge(struct graph *graph, size_t from, size_t to, struct error *error);
bool copy_name(char destination[NAME_SIZE], const char *name, struct error *error);

/* Each fills in a graph of zeros, from a text with a NUL after it. For dot_read that is in memory
 * that a child shares. dot_parse is what the child does: it frees nothing, and may take hours. */
bool dot_read(const struct bytes *text, struct graph *graph, struct error *error);
bool dot_parse(const struct bytes *text, struct graph *graph, struct error *error);
bool morpher_read(const struct bytes *text, struct graph *graph, struct error *error);
bool cgra_mapper_read(const struct bytes *text, struct graph *graph, struct error *error);
