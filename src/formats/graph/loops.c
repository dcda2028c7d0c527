/* Finds the links that lead into the next iteration. Some dialects say so, some have a phi there,
 * and some only close a cycle. */
#include "formats/graph/draft.h"

static bool is_waited_for(const struct draft *draft, const struct link *link)
{
    const struct operation *operation = draft->nodes[link->to].operation;
    return link->kind != LINK_IGNORED && link->distance == 0 && !is_delay(operation) &&
           operation->role != ROLE_MERGE;
}

/* A wire only passes a value on, so the phi behind it has to know that it is an earlier one. */
static void carry_past_wires(struct draft *draft)
{
    struct link *end = draft->links + draft->graph->edge_count;
    uint32_t distances[MAX_NODES] = {0};
    for (struct link *link = draft->links; link < end; link++)
        if (draft->parts[link->to].form == FORM_WIRE && link->kind == LINK_DATA)
            distances[link->to] = link->distance;
    for (struct link *link = draft->links; link < end; link++) {
        link->distance -= link->distance >= distances[link->to] ? distances[link->to] : 0;
        link->distance += distances[link->from];
    }
}

static bool has_invariant_inputs(const struct draft *draft, const struct part *part)
{
    for (const struct link *link = part->links; link < part->links + part->link_count; link++)
        if (link->kind == LINK_DATA && (link->distance || !draft->parts[link->from].is_invariant))
            return false;
    return true;
}

static void find_invariants(struct draft *draft)
{
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (unsigned i = 0; i < draft->node_count; i++) {
            struct part *part = &draft->parts[i];
            enum role role = draft->nodes[i].operation->role;
            bool may_be = role == ROLE_CONST || role == ROLE_PARAM || role == ROLE_COUNT ||
                          (role == ROLE_COMPUTE && part->form != FORM_PHI);
            if (!part->is_invariant && may_be && has_invariant_inputs(draft, part))
                part->is_invariant = has_changed = true;
        }
    }
}

static bool is_on_cycle(const struct draft *draft, const struct link *closing)
{
    bool is_seen[MAX_NODES] = {false};
    uint16_t waiting[MAX_NODES];
    waiting[0] = closing->from;
    is_seen[closing->from] = true;
    for (unsigned count = 1; count > 0 && !is_seen[closing->to];) {
        const struct part *part = &draft->parts[waiting[--count]];
        for (const struct link *link = part->links; link < part->links + part->link_count; link++) {
            if (is_waited_for(draft, link) && !is_seen[link->from]) {
                is_seen[link->from] = true;
                waiting[count++] = link->from;
            }
        }
    }
    return is_seen[closing->to];
}

static bool has_invariant_input(const struct draft *draft, const struct part *part)
{
    for (const struct link *link = part->links; link < part->links + part->link_count; link++)
        if (link->kind == LINK_DATA && draft->parts[link->from].is_invariant)
            return true;
    return false;
}

static bool is_carried_by_phi(const struct draft *draft, const struct link *link)
{
    const struct part *from = &draft->parts[link->from], *to = &draft->parts[link->to];
    bool is_variable = link->kind == LINK_DATA && !from->is_invariant;
    if (to->form != FORM_PHI || !is_waited_for(draft, link))
        return false;
    if (is_variable && draft->dialect->has_one_block)
        return to->link_count == 1 || has_invariant_input(draft, to) || is_on_cycle(draft, link);
    return from->rank >= to->rank &&
           ((is_variable && draft->dialect->has_numbered_names) || is_on_cycle(draft, link));
}

static bool closes_cycle(const struct draft *draft, const struct link *link)
{
    return is_waited_for(draft, link) && (draft->dialect->is_compiled || link->from == link->to) &&
           draft->parts[link->from].rank >= draft->parts[link->to].rank && is_on_cycle(draft, link);
}

/* The one that keeps the loop going is not needed. Any other would have to be carried. */
static bool drop_earlier_predicate(struct draft *draft, struct link *link)
{
    const struct node *node = &draft->nodes[link->to];
    bool matters = link->kind == LINK_PREDICATE && draft->parts[link->to].form != FORM_PHI;
    link->kind = LINK_IGNORED;
    if (!matters)
        return true;
    error_set(draft->error, "its predicate is from an earlier iteration, which weft cannot follow");
    draft_assume(draft, NO_DETAIL, "%s whatever its predicate", node->name);
    return draft_may_assume(draft, NO_DETAIL) || fail_at_node(draft->error, node);
}

bool draft_find_loops(struct draft *draft)
{
    struct link *end = draft->links + draft->graph->edge_count;
    carry_past_wires(draft);
    find_invariants(draft);
    for (struct link *link = draft->links; link < end; link++)
        link->distance += is_carried_by_phi(draft, link);
    for (struct link *link = draft->links; link < end; link++) {
        link->distance += closes_cycle(draft, link);
        draft->notes->is_loop |= draft->dialect->is_compiled && link->distance;
        if (link->distance && link->kind != LINK_DATA && link->kind != LINK_ORDER &&
            !drop_earlier_predicate(draft, link))
            return false;
    }
    return true;
}
