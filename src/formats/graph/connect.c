/* Gives each node its operands. */
#include "formats/graph/guards.h"
#include "formats/graph/phi.h"

#include "base/text/text.h"

/* A node's links of data, by operand. */
struct seating {
    struct arms operands[MAX_OPERANDS];
    struct link immediate;
};

static bool commutes(const struct operation *operation)
{
    static const char *const names[] = {"add", "mul", "and",  "or",  "xor",
                                        "eq",  "ne",  "fadd", "fmul"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(operation->name, names[i]) == 0)
            return true;
    return false;
}

static bool add_arm(const struct draft *draft, struct arms *arms, const struct link *link)
{
    if (arms->count == MOST_ARMS)
        return fail(draft->error, "it has more inputs than the limit of %d", MOST_ARMS);
    arms->links[arms->count++] = *link;
    return true;
}

/* `count` if there is none. */
static unsigned free_operand(const struct seating *seating, size_t count)
{
    unsigned operand = 0;
    while (operand < count && seating->operands[operand].count)
        operand++;
    return operand;
}

static bool seat(const struct draft *draft, struct seating *seating, size_t count,
                 const struct link *link)
{
    const struct operation *operation = draft->nodes[link->to].operation;
    bool has_place = link->operand != ANY_OPERAND && link->operand < (int)count;
    if (has_place && seating->operands[link->operand].count && !draft->dialect->has_predicates) {
        if (!draft->dialect->is_compiled || !commutes(operation))
            return fail(draft->error, "two edges lead to operand %d", link->operand);
        has_place = false;
    }
    unsigned operand = has_place ? (unsigned)link->operand : free_operand(seating, count);
    if (operand == count)
        return fail(draft->error, "%s takes %s, but more edges lead to it",
                    draft->nodes[link->to].opcode, count_text(count, "operand").text);
    return add_arm(draft, &seating->operands[operand], link);
}

/* Makes the node's own constant a link like the others. False if it is no number. */
static bool read_immediate(struct draft *draft, unsigned index, struct link *link)
{
    const char *text = draft->parts[index].drawn->attributes[NODE_IMMEDIATE];
    const struct operation *operation = draft->nodes[index].operation;
    uint32_t value;
    *link = (struct link){.kind = LINK_IGNORED};
    if (!text[0] || (operation->role != ROLE_COMPUTE && !is_access(operation)))
        return true;
    if (!datatype_parse(datatype_find("int"), text, &value, draft->error))
        return false;
    *link = (struct link){draft_add_constant(draft, index, value).node, (uint16_t)index, LINK_DATA,
                          .operand = ANY_OPERAND};
    return true;
}

static bool seat_immediate(struct draft *draft, struct seating *seating, size_t count)
{
    const struct link *link = &seating->immediate;
    uint32_t value = draft->nodes[link->from].value;
    if (link->kind != LINK_DATA)
        return true;
    if (free_operand(seating, count) < count)
        return seat(draft, seating, count, link);
    if (value == 0)
        return true;
    error_set(draft->error, "no operand is free for its constant %d", (int32_t)value);
    draft_assume(draft, NO_PLACE, "%s", draft->nodes[link->to].name);
    return draft_may_assume(draft, NO_PLACE);
}

/* Links that name their operand choose first; the others follow in the order of the file. */
static bool seat_all(struct draft *draft, unsigned index, size_t count, struct seating *seating)
{
    const struct part *part = &draft->parts[index];
    for (int is_any = 0; is_any < 2; is_any++)
        for (const struct link *link = part->links; link < part->links + part->link_count; link++)
            if (link->kind == LINK_DATA && (link->operand == ANY_OPERAND) == is_any &&
                !seat(draft, seating, count, link))
                return false;
    return read_immediate(draft, index, &seating->immediate) &&
           seat_immediate(draft, seating, count - is_access(draft->nodes[index].operation));
}

static bool connect_operand(struct draft *draft, unsigned index, unsigned operand,
                            const struct arms *arms)
{
    struct node *node = &draft->nodes[index];
    struct source *source = &node->operands[operand];
    if (arms->count == 0) {
        error_set(draft->error, "%s lacks operand %u", node->operation->name, operand);
        return is_optional(node->operation->operands[operand]) ||
               draft_assume_constant(draft, NO_OPERAND, index, source);
    }
    *source = arms->count > 1 ? draft_add(draft, index, "carry", 0, NULL)
                              : link_source(draft, arms->links);
    if (arms->count > 1 && !connect_phi(draft, source->node, arms, NULL))
        return false;
    guard_narrow(draft, index, &draft->parts[index].guard, &draft->parts[source->node].guard);
    return true;
}

/* With several predicates, it has a value if any holds. */
static void apply_predicates(struct draft *draft, unsigned index)
{
    struct part *part = &draft->parts[index];
    struct guard any = {0};
    for (const struct link *link = part->links; link < part->links + part->link_count; link++) {
        if (link->kind != LINK_PREDICATE)
            continue;
        struct guard one = draft->parts[link->from].guard;
        guard_narrow(draft, index, &one, &(struct guard){1, {{link->from, link->is_false}}});
        if (any.count)
            guard_widen(draft, index, &any, &one);
        else
            any = one;
    }
    guard_narrow(draft, index, &part->guard, &any);
}

static void apply_order(struct draft *draft, unsigned index)
{
    const struct part *part = &draft->parts[index];
    struct node *node = &draft->nodes[index];
    for (const struct link *link = part->links; link < part->links + part->link_count; link++) {
        if (link->kind != LINK_ORDER)
            continue;
        struct source *after = &node->operands[strlen(node->operation->operands) - 1];
        struct source both[] = {link_source(draft, link), *after};
        *after = after->connected ? draft_add(draft, index, "or", 2, both) : *both;
    }
}

/* Only what reaches memory, or can fail, has to be held back. */
static void apply_guard(struct draft *draft, unsigned index)
{
    const struct guard *guard = &draft->parts[index].guard;
    struct node *node = &draft->nodes[index];
    node->is_guarded = guard->count && is_access(node->operation);
    if (node->is_guarded)
        node->operands[0] = guard_select(draft, index, guard, node->operands[0],
                                         draft_add_constant(draft, index, SKIPPED_ADDRESS));
    if (guard->count && node->operation->divides)
        node->operands[1] = guard_select(draft, index, guard, node->operands[1],
                                         draft_add_constant(draft, index, 1));
    if (guard->count && node->operation->role == ROLE_OUTPUT)
        node->operands[0] =
            draft_add(draft, index, "branch", 2,
                      (struct source[]){guard_value(draft, index, guard), node->operands[0]});
}

static unsigned count_data_links(const struct part *part)
{
    unsigned count = 0;
    for (const struct link *link = part->links; link < part->links + part->link_count; link++)
        count += link->kind == LINK_DATA;
    return count;
}

static bool connect_operation(struct draft *draft, unsigned index)
{
    struct node *node = &draft->nodes[index];
    struct part *part = &draft->parts[index];
    struct seating seating = {0};
    if (part->form == FORM_VAGUE && count_data_links(part) > strlen(node->operation->operands))
        node->operation = operation_find(UNKNOWN_OPERATION);
    size_t count = strlen(node->operation->operands);
    if (!seat_all(draft, index, count, &seating))
        return false;
    for (unsigned i = 0; i < count; i++)
        if (!connect_operand(draft, index, i, &seating.operands[i]))
            return false;
    for (size_t i = count; i-- > 1;) /* an operand that is left out must be the last */
        if (node->operands[i].connected && !node->operands[i - 1].connected)
            node->operands[i - 1] = draft_add_constant(draft, index, 0);
    apply_predicates(draft, index);
    apply_order(draft, index);
    apply_guard(draft, index);
    return true;
}

/* With a predicate, and no wire before it, it is LLVM's select. */
static bool connect_drawn_phi(struct draft *draft, unsigned index)
{
    struct part *part = &draft->parts[index];
    const struct link *choice = NULL, *end = part->links + part->link_count;
    struct arms arms = {0};
    struct link immediate;
    unsigned wires = 0;
    if (!read_immediate(draft, index, &immediate))
        return false;
    for (const struct link *link = part->links; link < end; link++) {
        const struct part *from = &draft->parts[link->from];
        if (link->kind == LINK_PREDICATE || (link->kind == LINK_CONTROL && from->form == FORM_WIRE))
            choice = link;
        wires += link->kind == LINK_DATA && from->form == FORM_WIRE && from->guard.count &&
                 strcmp(draft->nodes[link->from].opcode, draft->nodes[index].opcode) != 0;
        if (link->kind == LINK_DATA && !add_arm(draft, &arms, link))
            return false;
    }
    if (immediate.kind == LINK_DATA && !add_arm(draft, &arms, &immediate))
        return false;
    if (arms.count == 2 && (arms.links[0].operand == 1 || arms.links[1].operand == 0))
        arms = (struct arms){2, {arms.links[1], arms.links[0]}};
    choice = wires > 1 ? NULL : choice;
    if (!connect_phi(draft, index, &arms, choice))
        return false;
    if (choice && part->form == FORM_WIRE)
        guard_narrow(draft, index, &part->guard, &draft->parts[choice->from].guard);
    return true;
}

/* Its other inputs are the labels that it may jump to, and they do not say which is the loop's. */
static void connect_branch(struct draft *draft, unsigned index)
{
    struct part *part = &draft->parts[index];
    struct node *node = &draft->nodes[index];
    for (const struct link *link = part->links; link < part->links + part->link_count; link++) {
        if (link->kind != LINK_DATA || draft->parts[link->from].is_invariant)
            continue;
        node->operands[0] = link_source(draft, link);
        part->form = FORM_WIRE;
        const struct operation *test = draft->nodes[link->from].operation;
        if (draft->dialect->has_one_block)
            draft->notes->exit =
                (struct exit_test){test == operation_find("eq")   ? EXIT_IF_TRUE
                                   : test == operation_find("ne") ? EXIT_IF_FALSE
                                                                  : EXIT_IF_CHANGED,
                                   link->from};
    }
    if (part->form == FORM_WIRE)
        return;
    part->form = FORM_DROPPED;
    node->operation = operation_find("const");
}

static bool connect_node(struct draft *draft, unsigned index)
{
    switch (draft->parts[index].form) {
    case FORM_PHI:
        return connect_drawn_phi(draft, index);
    case FORM_BRANCH:
        connect_branch(draft, index);
        return true;
    case FORM_START:
        draft->nodes[index].value = 1;
        draft->nodes[index].operands[0] = draft_add_constant(draft, index, 0);
        return true;
    default:
        return connect_operation(draft, index);
    }
}

static bool has_guards(const struct draft *draft)
{
    for (uint32_t i = 0; i < draft->graph->edge_count; i++)
        if (draft->links[i].kind == LINK_PREDICATE || draft->links[i].kind == LINK_CONTROL)
            return true;
    return false;
}

/* A node needs the guards of its sources, in the same iteration. */
static bool connect_after_sources(struct draft *draft, unsigned index, bool needs_sources)
{
    struct part *part = &draft->parts[index];
    if (part->is_connected)
        return true;
    part->is_connected = true;
    for (unsigned i = 0; needs_sources && i < part->link_count; i++)
        if (part->links[i].kind != LINK_IGNORED && part->links[i].distance == 0 &&
            !connect_after_sources(draft, part->links[i].from, true))
            return false;
    return connect_node(draft, index) || fail_at_node(draft->error, &draft->nodes[index]);
}

bool draft_connect(struct draft *draft)
{
    bool needs_sources = has_guards(draft);
    for (unsigned i = 0; i < draft->graph->node_count; i++)
        if (!connect_after_sources(draft, i, needs_sources))
            return false;
    return connect_loop_heads(draft) &&
           (draft->node_count <= MAX_NODES ||
            fail(draft->error,
                 "with its carries and selects it has more nodes than the limit of %d", MAX_NODES));
}
