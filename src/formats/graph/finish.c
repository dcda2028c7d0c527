/* Settles types and values, and keeps the nodes that do something. */
#include "formats/graph/draft.h"

/* What a wire gives is what it takes. A ring of them stays, and is refused as a cycle. */
static struct source past_wires(const struct draft *draft, struct source source)
{
    for (unsigned left = draft->node_count;
         left > 0 && source.connected && draft->parts[source.node].form == FORM_WIRE; left--) {
        uint32_t depth = source.depth;
        source = draft->nodes[source.node].operands[0];
        source.depth = depth ?: source.depth;
    }
    return source;
}

static bool is_float(const struct node *node, char letter)
{
    return letter == TYPE_FLOAT || (strchr("dcp", letter) && node->datatype->is_float);
}

/* A select's datatype means nothing to the kernel, so here it stands for what passes through. */
static bool make_float(struct draft *draft, unsigned index, char letter)
{
    struct node *node = &draft->nodes[index];
    if (!strchr("dcp", letter) || node->datatype->is_float ||
        (draft->parts[index].has_datatype && letter != TYPE_PASSED))
        return false;
    node->datatype = datatype_find("float");
    return true;
}

static void infer_floats(struct draft *draft)
{
    for (bool has_changed = draft->dialect->is_compiled ||
                            draft->node_count > draft->graph->node_count;
         has_changed;) {
        has_changed = false;
        for (unsigned to = 0; to < draft->node_count; to++) {
            const struct node *node = &draft->nodes[to];
            for (unsigned i = 0; i < MAX_OPERANDS && node->operands[i].connected; i++) {
                const struct node *from = &draft->nodes[node->operands[i].node];
                char takes = node->operation->operands[i], gives = from->operation->result;
                if (is_float(node, takes))
                    has_changed |= make_float(draft, node->operands[i].node, gives);
                if (is_float(from, gives))
                    has_changed |= make_float(draft, to, takes);
            }
        }
    }
}

static const char *value_text(const struct node *node, const struct drawn_node *drawn)
{
    static const enum node_attribute spellings[] = {NODE_VALUE, NODE_CONST_VALUE, NODE_FLOAT32,
                                                    NODE_CONSTVAL};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (drawn->attributes[spellings[i]][0])
            return drawn->attributes[spellings[i]];
    return node->operation->role == ROLE_CONST ? drawn->attributes[NODE_IMMEDIATE] : "";
}

static bool settle_value(struct draft *draft, const struct part *part, struct node *node)
{
    bool is_const = node->operation->role == ROLE_CONST;
    const char *text = part->drawn ? value_text(node, part->drawn) : "";
    if (text[0] && !is_const && !is_delay(node->operation))
        return fail(draft->error, "%s takes no value; connect a const node", node->operation->name);
    if (text[0])
        return datatype_parse(node->datatype, text, &node->value, draft->error);
    if (is_const && part->drawn && part->form != FORM_DROPPED) {
        error_set(draft->error, "a const needs a value");
        if (!draft_may_assume(draft, NO_VALUE))
            return false;
        node->value = make_up_number(&draft->random);
        node->is_made_up = true;
        draft_assume(draft, NO_VALUE, "%s = %u", node->name, node->value);
    }
    if (is_const && node->is_made_up && node->datatype->is_float)
        node->value = token_of((float)node->value);
    return true;
}

/* A guess does no harm where nothing uses the result, as with the test that ends the loop. */
static bool settle_meaning(struct draft *draft, const struct part *part, struct node *node,
                           bool is_used)
{
    enum omission what = is_unknown(node->operation) ? NO_MEANING : NO_DETAIL;
    if (what == NO_DETAIL && (part->form != FORM_VAGUE || !is_used))
        return true;
    error_set(draft->error,
              part->form == FORM_VAGUE ? "the graph does not say what exactly this \"%s\" computes"
                                       : "unknown operation \"%s\"",
              node->opcode);
    node->is_made_up = true;
    if (what == NO_MEANING)
        draft_assume(draft, what, "%s (%s)", node->name, node->opcode);
    else
        draft_assume(draft, what, "%s as %s", node->name, node->operation->name);
    return (draft->simulation && mesh_named_latency(draft->simulation->mesh, node->opcode)) ||
           draft_may_assume(draft, what);
}

/* A constant stays only if it is still used, or never was. */
static bool stands_alone(const struct part *part)
{
    return part->drawn && part->form <= FORM_VAGUE && !(part->is_invariant && part->has_users);
}

static void find_used(const struct draft *draft, bool is_used[])
{
    uint16_t waiting[2 * MAX_NODES];
    unsigned count = 0;
    for (unsigned i = 0; i < draft->node_count; i++)
        if (stands_alone(&draft->parts[i]))
            waiting[count++] = (uint16_t)i;
    while (count > 0) {
        const struct source *operands = draft->nodes[waiting[--count]].operands;
        for (unsigned i = 0; i < MAX_OPERANDS && operands[i].connected; i++) {
            if (!is_used[operands[i].node])
                waiting[count++] = operands[i].node;
            is_used[operands[i].node] = true;
        }
    }
}

static bool keep_nodes(struct draft *draft, const bool is_kept[], struct kernel *kernel)
{
    struct exit_test *exit = &draft->notes->exit;
    uint16_t places[MAX_NODES] = {0};
    unsigned count = 0;
    for (unsigned i = 0; i < draft->node_count; i++)
        places[i] = is_kept[i] ? (uint16_t)count++ : 0;
    if (!kernel_create(kernel, count, draft->error))
        return false;
    for (unsigned i = 0; i < draft->node_count; i++) {
        for (unsigned k = 0; k < MAX_OPERANDS; k++)
            if (draft->nodes[i].operands[k].connected)
                draft->nodes[i].operands[k].node = places[draft->nodes[i].operands[k].node];
        if (is_kept[i])
            kernel->nodes[places[i]] = draft->nodes[i];
    }
    exit->kind = is_kept[exit->node] ? exit->kind : NO_EXIT;
    exit->node = places[exit->node];
    return true;
}

bool draft_finish(struct draft *draft, struct kernel *kernel)
{
    bool is_used[MAX_NODES] = {false}, is_kept[MAX_NODES] = {false};
    for (struct node *node = draft->nodes; node < draft->nodes + draft->node_count; node++)
        for (unsigned i = 0; i < MAX_OPERANDS; i++)
            node->operands[i] = past_wires(draft, node->operands[i]);
    draft->notes->exit.node = past_wires(draft, result_of(draft->notes->exit.node)).node;
    find_used(draft, is_used);
    infer_floats(draft);
    for (unsigned i = 0; i < draft->node_count; i++) {
        struct part *part = &draft->parts[i];
        struct node *node = &draft->nodes[i];
        is_kept[i] = is_used[i] || stands_alone(part);
        if (is_kept[i] &&
            (!settle_meaning(draft, part, node, is_used[i]) || !settle_value(draft, part, node)))
            return fail_at_node(draft->error, node);
    }
    if (!keep_nodes(draft, is_kept, kernel))
        return false;
    for (enum omission what = 0; what < OMISSIONS; what++)
        kernel->is_untyped |= draft->dialect->is_compiled && draft->omitted[what].count;
    return kernel_finish(kernel, draft->error);
}
