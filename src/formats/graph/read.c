/* Gives a graph's nodes their operations and its edges their kinds, by the dialect. */
#include "formats/graph/draft.h"

#include "base/text/text.h"

#include <stdlib.h>
#include <strings.h>

enum {
    LONGEST_DISTANCE = 64,
};

static bool read_opcode(const struct draft *draft, struct part *part, struct node *node)
{
    const char *type = part->drawn->attributes[NODE_TYPE];
    const char *opcode = part->drawn->attributes[NODE_OPCODE];
    bool is_op = !type[0] || strcasecmp(type, "op") == 0;
    if (draft->dialect->has_numbered_names && strncmp(node->name, "Node", 4) == 0) {
        part->rank = strtoull(node->name + 4, (char **)&opcode, 10);
        opcode = opcode[0] ? opcode : "fused"; /* a group of instructions may have no name */
        /* An operation on vectors takes as long as one on numbers. */
        opcode += *opcode == 'v' &&
                  (operation_find(opcode + 1) || find_spelling(draft->dialect, opcode + 1, 1));
    }
    if (is_op && !opcode[0])
        return fail(draft->error, "it has no %s",
                    type[0] ? "opcode" : "type or opcode; is it misspelt?");
    if (!is_op && !operation_find(type) && !find_spelling(draft->dialect, type, part->link_count))
        return fail(draft->error, "unknown type \"%s\"", type);
    if (!is_op && opcode[0] && operation_find(opcode) != operation_find(type))
        return fail(draft->error, "type=%s contradicts opcode=%s", type, opcode);
    return copy_name(node->opcode, is_op ? opcode : type, draft->error);
}

static bool read_operation(const struct draft *draft, struct part *part, struct node *node)
{
    const char *mode = part->drawn->attributes[NODE_CMPMODE];
    const char *datatype = part->drawn->attributes[NODE_DATATYPE];
    if (mode[0])
        memcpy(node->opcode, mode, NAME_SIZE);
    const struct spelling *spelling = find_spelling(draft->dialect, node->opcode, part->link_count);
    part->form = spelling ? spelling->form : FORM_OPERATION;
    node->operation = operation_find(spelling ? spelling->operation : node->opcode);
    node->operation = node->operation ?: operation_find(UNKNOWN_OPERATION);
    if (!datatype[0])
        datatype = part->drawn->attributes[NODE_FLOAT32][0] ? "float"
                   : spelling && spelling->datatype         ? spelling->datatype
                                                            : "";
    part->has_datatype = datatype[0] || !draft->dialect->is_compiled;
    node->datatype = datatype_find(datatype[0] ? datatype : "int");
    return node->datatype || fail(draft->error, "unknown datatype \"%s\"", datatype);
}

static bool read_node(struct draft *draft, unsigned index)
{
    struct part *part = &draft->parts[index];
    struct node *node = &draft->nodes[index];
    part->drawn = &draft->graph->nodes[index];
    part->rank = index;
    memcpy(node->name, part->drawn->name, NAME_SIZE);
    memcpy(node->array, part->drawn->attributes[NODE_ARRAY], NAME_SIZE);
    if (!read_opcode(draft, part, node) || !read_operation(draft, part, node))
        return false;
    if (!draft->dialect->is_compiled || !is_access(node->operation))
        return true;
    const char *memory = part->drawn->attributes[NODE_MEMNAME];
    node->is_flat = draft->dialect->counts_bytes;
    char *end = node->name;
    uint64_t number = *end == 'i' ? strtoull(end + 1, &end, 10) : 0;
    if (draft->dialect->numbers_accesses && end > node->name + 1 && *end == '_')
        node->instruction = (uint32_t)number + 1;
    draft->notes->is_loop = true;
    return copy_name(node->array, memory[0] ? memory : MEMORY_NAME, draft->error);
}

/* An input of a loop that has a test or a memory of its own is set once, before that loop. */
static void find_parameters(struct draft *draft)
{
    for (unsigned i = 0; i < draft->node_count; i++)
        draft->notes->is_loop |= draft->dialect->is_compiled && draft->parts[i].form == FORM_BRANCH;
    for (unsigned i = 0; draft->notes->is_loop && i < draft->node_count; i++)
        if (draft->nodes[i].operation->role == ROLE_INPUT &&
            strcasecmp(draft->parts[i].drawn->attributes[NODE_TYPE], "input") != 0)
            draft->nodes[i].operation = operation_find("param");
}

static bool read_number(const char *name, const char *text, uint32_t least, uint32_t most,
                        uint32_t *value, struct error *error)
{
    uint64_t number = 0;
    if (text[0] && (!parse_count(text, &number) || number < least || number > most))
        return fail(error, "an edge's %s is a whole number from %u to %u, not \"%s\"", name, least,
                    most, text);
    *value = (uint32_t)number;
    return true;
}

static bool read_operand(const struct draft *draft, const char *word, struct link *link)
{
    const struct node *node = &draft->nodes[link->to];
    const struct operand_name *name = find_operand_name(draft->dialect, node->opcode, word);
    bool takes_any = draft->parts[link->to].form > FORM_VAGUE;
    uint64_t number = 0;
    if (!name && word[0] && (!parse_count(word, &number) || number > MAX_EDGES))
        return fail(draft->error, "%s has no operand %s", node->opcode, word);
    link->operand = name ? name->operand : word[0] ? (int)number : ANY_OPERAND;
    link->kind = name ? name->kind : LINK_DATA;
    link->is_vague = name && name->is_vague;
    return takes_any || link->kind != LINK_DATA ||
           link->operand < (int)strlen(node->operation->operands) ||
           fail(draft->error, "%s has no operand %s", node->operation->name, word);
}

/* The count ends the loop, so nothing waits for the branch that leads back to its head. */
static enum link_kind kind_between(const struct draft *draft, const struct link *link)
{
    const struct part *from = &draft->parts[link->from], *to = &draft->parts[link->to];
    if (to->form == FORM_DROPPED || to->form == FORM_START ||
        (from->form == FORM_START && link->kind == LINK_PREDICATE))
        return LINK_IGNORED;
    if (from->form == FORM_BRANCH)
        return to->form == FORM_PHI && from->rank < to->rank ? LINK_CONTROL : LINK_IGNORED;
    return link->kind;
}

static bool read_link(struct draft *draft, const struct drawn_edge *edge)
{
    struct part *to = &draft->parts[edge->to];
    struct link *link = &to->links[to->link_count++];
    const char *when = edge->attributes[EDGE_WHEN];
    *link = (struct link){edge->from, edge->to, .is_false = strcasecmp(when, "false") == 0};
    draft->parts[edge->from].has_users = true;
    if (!link->is_false && when[0] && strcasecmp(when, "true") != 0)
        return fail(draft->error, "when=%s is neither true nor false", when);
    if (strcasecmp(edge->attributes[EDGE_KIND], "alias") == 0)
        link->kind = is_access(draft->nodes[edge->to].operation) ? LINK_ORDER : LINK_IGNORED;
    else if (!read_operand(draft, edge->attributes[EDGE_OPERAND], link))
        return false;
    link->kind = kind_between(draft, link);
    if (link->is_vague && link->kind != LINK_IGNORED) {
        error_set(draft->error, "the graph does not say whether its predicate has to hold or fail");
        draft_assume(draft, NO_DETAIL, "%s if its predicate holds", draft->nodes[edge->to].name);
        if (!draft_may_assume(draft, NO_DETAIL))
            return false;
    }
    return read_number("depth", edge->attributes[EDGE_DEPTH], 1, DEEPEST_FIFO, &link->depth,
                       draft->error) &&
           read_number("dist", edge->attributes[EDGE_DIST], 0, LONGEST_DISTANCE, &link->distance,
                       draft->error);
}

/* Morpher can lose the outer condition of nested ifs, and then leaves its comparison with no edge.
 */
static bool check_conditions(struct draft *draft)
{
    for (unsigned i = 0; draft->dialect->has_predicates && i < draft->node_count; i++) {
        const struct node *node = &draft->nodes[i];
        const char *name = node->operation->name;
        if (draft->parts[i].has_users ||
            (strcmp(name, "eq") != 0 && strcmp(name, "lt") != 0 && strcmp(name, "gt") != 0))
            continue;
        error_set(draft->error, "nothing uses this comparison, so the graph has lost a condition");
        draft_assume(draft, NO_DETAIL, "nothing that depends on %s", node->name);
        if (!draft_may_assume(draft, NO_DETAIL))
            return fail_at_node(draft->error, node);
    }
    return true;
}

bool draft_read(struct draft *draft)
{
    const struct graph *graph = draft->graph;
    const struct drawn_edge *end = graph->edges + graph->edge_count;
    struct link *links = draft->links;
    draft->node_count = graph->node_count;
    for (const struct drawn_edge *edge = graph->edges; edge < end; edge++)
        draft->parts[edge->to].link_count++;
    for (unsigned i = 0; i < graph->node_count; i++) {
        if (!read_node(draft, i))
            return fail_at_node(draft->error, &draft->nodes[i]);
        draft->parts[i].links = links;
        links += draft->parts[i].link_count;
        draft->parts[i].link_count = 0;
    }
    find_parameters(draft);
    for (const struct drawn_edge *edge = graph->edges; edge < end; edge++)
        if (!read_link(draft, edge))
            return fail_at_node(draft->error, &draft->nodes[edge->to]);
    return check_conditions(draft);
}
