#include "formats/graph/phi.h"

#include "base/app/alloc.h"
#include "formats/graph/guards.h"

/* What some of a phi's arms give together. */
struct value {
    struct source source;
    struct guard guard;
    bool is_invariant;
};

struct source link_source(struct draft *draft, const struct link *link)
{
    struct source source = {true, link->is_false, link->from, 0};
    for (uint32_t i = 0; i < link->distance; i++)
        source = draft_add(draft, link->from, "carry", 1, &source);
    source.depth = link->depth;
    return source;
}

static bool choose(struct draft *draft, unsigned phi, struct value *first,
                   const struct value *second, const struct link *choice)
{
    struct guard own = guard_without(&first->guard, &second->guard);
    struct guard theirs = guard_without(&second->guard, &first->guard);
    bool is_by_theirs = !choice && theirs.count && (!own.count || theirs.count < own.count);
    if (choice) {
        own = (struct guard){1, {{choice->from, choice->is_false}}};
    } else if (!own.count && !theirs.count) {
        error_set(draft->error, "nothing says which of its inputs it takes");
        if (!draft_may_assume(draft, NO_CHOICE))
            return false;
        draft_assume(draft, NO_CHOICE, "%s", draft->nodes[phi].name);
        own = (struct guard){1, {{draft_add_constant(draft, phi, 1).node, false}}};
    }
    first->source = is_by_theirs ? guard_select(draft, phi, &theirs, second->source, first->source)
                                 : guard_select(draft, phi, &own, first->source, second->source);
    first->is_invariant = false;
    (choice ? guard_narrow : guard_widen)(draft, phi, &first->guard, &second->guard);
    return true;
}

/* Joins the arms that come from an earlier iteration, as they were then; or the others. */
static bool join(struct draft *draft, unsigned phi, const struct arms *arms, bool of_earlier,
                 const struct link *choice, struct value *joined)
{
    *joined = (struct value){0};
    for (unsigned i = 0; i < arms->count; i++) {
        struct link link = arms->links[i];
        if ((link.distance > 0) != of_earlier)
            continue;
        link.distance -= of_earlier;
        const struct part *from = &draft->parts[link.from];
        struct value arm = {link_source(draft, &link), from->guard, from->is_invariant};
        if (!joined->source.connected)
            *joined = arm;
        else if (!choose(draft, phi, joined, &arm, choice))
            return false;
    }
    return true;
}

static void make_wire(struct draft *draft, unsigned node, struct source source)
{
    draft->parts[node].form = FORM_WIRE;
    draft->nodes[node].operation = operation_find("move");
    draft->nodes[node].operands[0] = source;
}

static bool connect_head(struct draft *draft, unsigned phi, const struct arms *arms)
{
    struct node *node = &draft->nodes[phi];
    struct value carried, first;
    if (!join(draft, phi, arms, true, NULL, &carried) ||
        !join(draft, phi, arms, false, NULL, &first))
        return false;
    /* So far, a detail is missing only if the graph does not say which way its predicates go. */
    const struct condition *goes_on = carried.guard.conditions;
    if (carried.guard.count == 1 && !draft->notes->exit.kind && !draft->omitted[NO_DETAIL].count)
        draft->notes->exit =
            (struct exit_test){goes_on->is_false ? EXIT_IF_TRUE : EXIT_IF_FALSE, goes_on->node};
    if (!first.source.connected) {
        error_set(draft->error, "it has no value for the first iteration");
        if (!draft_assume_constant(draft, NO_FIRST_VALUE, phi, &first.source))
            return false;
        first.is_invariant = true;
    }
    if (first.is_invariant) {
        draft->parts[phi].form = FORM_OPERATION;
        node->operation = operation_find("carry");
        node->operands[0] = carried.source;
        node->operands[1] = first.source;
        return true;
    }
    struct source one = draft_add_constant(draft, phi, 1);
    struct guard is_later = {1, {{draft_add(draft, phi, "carry", 1, &one).node, false}}};
    struct source before = draft_add(draft, phi, "carry", 1, &carried.source);
    make_wire(draft, phi, guard_select(draft, phi, &is_later, before, first.source));
    return true;
}

bool connect_loop_heads(struct draft *draft)
{
    for (const struct loop_head *head = draft->heads; head < draft->heads + draft->head_count;
         head++)
        if (!connect_head(draft, head->phi, &head->arms))
            return fail_at_node(draft->error, &draft->nodes[head->phi]);
    return true;
}

bool connect_phi(struct draft *draft, unsigned phi, const struct arms *arms,
                 const struct link *choice)
{
    for (unsigned i = 0; i < arms->count; i++) {
        if (arms->links[i].distance) {
            *APPEND(draft->heads, draft->head_count) = (struct loop_head){phi, *arms};
            return true;
        }
    }
    struct value present;
    if (!join(draft, phi, arms, false, choice, &present))
        return false;
    for (unsigned count = arms->count; count < (choice ? 2 : 1); count++) {
        struct value missing = {0};
        error_set(draft->error, "%s lacks operand %u", draft->nodes[phi].opcode, count);
        if (!draft_assume_constant(draft, NO_OPERAND, phi, &missing.source))
            return false;
        if (count == 0)
            present = missing;
        else if (!choose(draft, phi, &present, &missing, choice))
            return false;
    }
    draft->parts[phi].guard = present.guard;
    make_wire(draft, phi, present.source);
    return true;
}
