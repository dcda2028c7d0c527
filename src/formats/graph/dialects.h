/* What each tool's words mean. */
#pragma once

#include "formats/graph/graph.h"

enum form {
    FORM_OPERATION,
    FORM_VAGUE,   /* the graph does not say all that it does, and the operation is a guess */
    FORM_PHI,     /* whichever of its inputs has a value */
    FORM_BRANCH,  /* passes on its condition */
    FORM_WIRE,    /* passes on its input, and takes no unit */
    FORM_START,   /* true in the first iteration only */
    FORM_DROPPED, /* no part of the computation */
};

struct spelling {
    const char *opcode, *operation;
    const char *datatype;
    enum form form;
    unsigned edges; /* if set, it means this only where so many edges lead to it */
};

enum link_kind {
    LINK_DATA,
    LINK_PREDICATE, /* its target has a value only in iterations in which it holds */
    LINK_CONTROL,   /* from a branch, with no word on which way leads here */
    LINK_ORDER,
    LINK_IGNORED,
};

enum {
    ANY_OPERAND = -1,
};

struct operand_name {
    const char *opcode_start, *word;
    int operand;
    enum link_kind kind;
    bool is_vague; /* a predicate that may be meant the other way round */
};

struct dialect {
    const char *name;
    const struct spelling *spellings;    /* besides LLVM's and weft's own */
    const struct operand_name *operands; /* besides the numbers */
    bool is_compiled;      /* it has no types, no arrays and no carries, and all runs in one loop */
    bool counts_bytes;     /* in its addresses */
    bool has_one_block;    /* so all its phis are at the head of the loop */
    bool numbers_accesses; /* "i5_load" is the sixth instruction */
    bool has_predicates;   /* several edges may lead to an operand, if only one has a value */
    bool has_numbered_names; /* "Node3add" is the program's fourth instruction, and an add */
};

/* NULL, with an error, for a picture of a graph that cannot be run. */
const struct dialect *dialect_of(const struct graph *graph, struct error *error);
/* NULL if the opcode is weft's own, or unknown. */
const struct spelling *find_spelling(const struct dialect *dialect, const char *opcode,
                                     unsigned edges);
/* NULL if the dialect has no such word. */
const struct operand_name *find_operand_name(const struct dialect *dialect, const char *opcode,
                                             const char *word);
