#include "formats/graph/guards.h"

static bool has_condition(const struct guard *guard, struct condition condition)
{
    for (unsigned i = 0; i < guard->count; i++)
        if (guard->conditions[i].node == condition.node &&
            guard->conditions[i].is_false == condition.is_false)
            return true;
    return false;
}

struct guard guard_without(const struct guard *guard, const struct guard *other)
{
    struct guard rest = {0};
    for (unsigned i = 0; i < guard->count; i++)
        if (!has_condition(other, guard->conditions[i]))
            rest.conditions[rest.count++] = guard->conditions[i];
    return rest;
}

struct source guard_select(struct draft *draft, unsigned owner, const struct guard *guard,
                           struct source if_holds, struct source otherwise)
{
    for (unsigned i = 0; i < guard->count; i++) {
        struct condition condition = guard->conditions[i];
        struct source operands[MAX_OPERANDS] = {result_of(condition.node)};
        operands[1 + condition.is_false] = if_holds;
        operands[2 - condition.is_false] = otherwise;
        if_holds = draft_add(draft, owner, "select", MAX_OPERANDS, operands);
    }
    return if_holds;
}

struct source guard_value(struct draft *draft, unsigned owner, const struct guard *guard)
{
    struct source yes = draft_add_constant(draft, owner, 1);
    return guard_select(draft, owner, guard, yes, draft_add_constant(draft, owner, 0));
}

static struct guard guard_on(struct source value)
{
    return (struct guard){1, {{value.node, false}}};
}

void guard_narrow(struct draft *draft, unsigned owner, struct guard *guard,
                  const struct guard *other)
{
    struct guard more = guard_without(other, guard);
    for (unsigned i = 0; i < more.count; i++) {
        if (guard->count == LONGEST_GUARD)
            *guard = guard_on(guard_value(draft, owner, guard));
        guard->conditions[guard->count++] = more.conditions[i];
    }
}

void guard_widen(struct draft *draft, unsigned owner, struct guard *guard,
                 const struct guard *other)
{
    struct guard own = guard_without(guard, other), theirs = guard_without(other, guard);
    *guard = guard_without(guard, &own);
    bool are_opposite =
        own.count == 1 && theirs.count == 1 && own.conditions->node == theirs.conditions->node;
    if (own.count == 0 || theirs.count == 0 || are_opposite)
        return;
    struct source yes = draft_add_constant(draft, owner, 1);
    struct guard either =
        guard_on(guard_select(draft, owner, &own, yes, guard_value(draft, owner, &theirs)));
    guard_narrow(draft, owner, guard, &either);
}
