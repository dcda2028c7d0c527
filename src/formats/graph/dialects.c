#include "formats/graph/dialects.h"

#include <strings.h>

// clang-format off
static const struct spelling llvm_spellings[] = {
    {"phi",           "move", .form = FORM_PHI},
    {"br",            "move", .form = FORM_BRANCH},
    {"sdiv",          .operation = "div"},
    {"srem",          .operation = "rem"},
    {"sitofp",        .operation = "itof"},
    {"fptosi",        .operation = "ftoi"},
    {"sqrt",          .operation = "fsqrt"},
    {"slt",           .operation = "lt"},
    {"sle",           .operation = "le"},
    {"sgt",           .operation = "gt"},
    {"sge",           .operation = "ge"},
    {"cmpeq",         .operation = "eq"},
    {"cmpgt",         .operation = "gt"},
    {"cmpge",         .operation = "ge"},
    {"route",         .operation = "move"},
    {"icmp",          "eq",   .form = FORM_VAGUE},
    {"cmp",           "eq",   .form = FORM_VAGUE},
    {"fcmp",          "feq",  .form = FORM_VAGUE},
    {"shift",         "sl",   .form = FORM_VAGUE},
    {"gep",           "add",  .form = FORM_VAGUE},
    {"getelementptr", "add",  .form = FORM_VAGUE},
    {"bitcast",       "move", .form = FORM_VAGUE},
    {"trunc",         "move", .form = FORM_VAGUE},
    {"zext",          "move", .form = FORM_VAGUE},
    {"sext",          "move", .form = FORM_VAGUE, .edges = 1},
    {0},
};

/* elastic_cgra_mapper has no store, and gives an output an address instead. */
static const struct spelling cgra_me_spellings[] = {
    {"output",      "store", .edges = 2},
    {"nop",         .operation = "move"},
    {"input_pred",  .operation = "input"},
    {"output_pred", .operation = "output"},
    {0},
};

static const struct operand_name cgra_me_operands[] = {
    {"store",  "0",            .operand = 1},
    {"store",  "1",            .operand = 0},
    {"store",  "data",         .operand = 1},
    {"select", "pred",         .operand = 0},
    {"select", "LHS",          .operand = 1},
    {"select", "RHS",          .operand = 2},
    {"select", "branch_true",  .operand = 1},
    {"select", "branch_false", .operand = 2},
    {"",       "addr",         .operand = 0},
    {"",       "LHS",          .operand = 0},
    {"",       "RHS",          .operand = 1},
    {"",       "branch_cond",  .operand = 0},
    {"",       "any2input",    .operand = ANY_OPERAND},
    {"",       "any3input",    .operand = ANY_OPERAND},
    {"",       "gep_input0",   .operand = ANY_OPERAND},
    {"",       "gep_input1",   .operand = ANY_OPERAND},
    {"",       "gep_input2",   .operand = ANY_OPERAND},
    {"",       "pred",         .kind = LINK_PREDICATE},
    {"",       "branch_true",  .kind = LINK_IGNORED},
    {"",       "branch_false", .kind = LINK_IGNORED},
    {0},
};

static const struct spelling cgra_mapper_spellings[] = {
    {"ret",      "const", .form = FORM_DROPPED},
    {"Constant", .operation = "const"},
    {0},
};

/* CLT and CGT stand for the unsigned comparisons too, which are far rarer. */
static const struct spelling morpher_spellings[] = {
    {"LS",        .operation = "sl"},
    {"RS",        .operation = "sr"},
    {"ARS",       .operation = "sra"},
    {"CMP",       .operation = "eq"},
    {"CLT",       .operation = "lt"},
    {"CGT",       .operation = "gt"},
    {"SEXT",      .operation = "sext"},
    {"MOVC",      .operation = "const"},
    {"LOADH",     "load",   .datatype = "uint16"},
    {"LOADB",     "load",   .datatype = "uint8"},
    {"STOREH",    "store",  .datatype = "uint16"},
    {"STOREB",    "store",  .datatype = "uint8"},
    {"OLOAD",     .operation = "param"},
    {"OLOADH",    "param",  .datatype = "uint16"},
    {"OLOADB",    "param",  .datatype = "uint8"},
    {"OSTORE",    .operation = "output"},
    {"OSTOREH",   "output", .datatype = "uint16"},
    {"OSTOREB",   "output", .datatype = "uint8"},
    {"SELECT",    "move",   .form = FORM_PHI},
    {"CMERGE",    "move",   .form = FORM_WIRE},
    {"LOOPSTART", "carry",  .form = FORM_START},
    {"HANDSHAKE", "const",  .form = FORM_DROPPED},
    {0},
};

static const struct operand_name morpher_operands[] = {
    {"STORE",  "I1", .operand = 1},
    {"STORE",  "I2", .operand = 0},
    {"LOAD",   "I2", .operand = 0},
    {"CMERGE", "I2", .operand = 0},
    {"",       "I1", .operand = 0},
    {"",       "I2", .operand = 1},
    {"",       "P",  .kind = LINK_PREDICATE},
    {"",       "PS", .kind = LINK_IGNORED}, /* it only steers Morpher's scheduler */
    {"",       "P?", .kind = LINK_PREDICATE, .is_vague = true},
    {0},
};

static const struct dialect
    weft = {.name = "weft"},
    /* CGRA-ME's first release wrote the same. */
    elastic = {"elastic_cgra_mapper", cgra_me_spellings, cgra_me_operands, .is_compiled = true,
               .has_one_block = true},
    cgra_me = {"CGRA-ME", cgra_me_spellings, cgra_me_operands, .is_compiled = true,
               .counts_bytes = true, .has_one_block = true, .numbers_accesses = true},
    cgra_mapper = {"CGRA-Mapper", cgra_mapper_spellings, .is_compiled = true,
                   .has_numbered_names = true},
    morpher = {"Morpher", morpher_spellings, morpher_operands, .is_compiled = true,
               .counts_bytes = true, .has_predicates = true};
// clang-format on

const struct operand_name *find_operand_name(const struct dialect *dialect, const char *opcode,
                                             const char *word)
{
    for (const struct operand_name *row = dialect->operands; row && row->word; row++)
        if (strncasecmp(opcode, row->opcode_start, strlen(row->opcode_start)) == 0 &&
            strcasecmp(word, row->word) == 0)
            return row;
    return NULL;
}

const struct spelling *find_spelling(const struct dialect *dialect, const char *opcode,
                                     unsigned edges)
{
    const struct spelling *const tables[] = {dialect->spellings, llvm_spellings};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct spelling *row = tables[i]; row && row->opcode; row++)
            if (strcasecmp(opcode, row->opcode) == 0 && (!row->edges || row->edges == edges))
                return row;
    return NULL;
}

static bool has_attribute(const struct graph *graph, enum node_attribute attribute)
{
    for (uint32_t i = 0; i < graph->node_count; i++)
        if (graph->nodes[i].attributes[attribute][0])
            return true;
    return false;
}

static bool has_named_operand(const struct graph *graph)
{
    for (uint32_t i = 0; i < graph->edge_count; i++)
        if (find_operand_name(&cgra_me, "", graph->edges[i].attributes[EDGE_OPERAND]))
            return true;
    return false;
}

const struct dialect *dialect_of(const struct graph *graph, struct error *error)
{
    bool has_operations = has_attribute(graph, NODE_OPCODE) || has_attribute(graph, NODE_TYPE);
    if (graph->syntax == SYNTAX_XML)
        return &morpher;
    if (graph->syntax == SYNTAX_JSON ||
        (!has_operations && strncmp(graph->name, "DFG for", 7) == 0))
        return &cgra_mapper;
    if (!has_operations && strncmp(graph->nodes->name, "Op_", 3) == 0) {
        error_set(error, "this is Morpher's picture of a graph, which does not say which edge is "
                         "which operand; give the DFG.xml that it wrote with it");
        return NULL;
    }
    if (has_attribute(graph, NODE_ARRAY))
        return &weft;
    if (has_attribute(graph, NODE_CONSTVAL) || has_named_operand(graph))
        return &cgra_me;
    return has_attribute(graph, NODE_TYPE) || has_attribute(graph, NODE_DATATYPE) ||
                   has_attribute(graph, NODE_VALUE)
               ? &weft
               : &elastic;
}
