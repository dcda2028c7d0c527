/* Predicates, as selects. Every node of the kernel fires in every iteration, and one that would
 * have had no value gives one that nobody uses. `owner` is the node that any helpers serve. */
#pragma once

#include "formats/graph/draft.h"

/* Makes `guard` hold only where `other` holds too. */
void guard_narrow(struct draft *draft, unsigned owner, struct guard *guard,
                  const struct guard *other);
/* Makes it hold wherever `other` does too. */
void guard_widen(struct draft *draft, unsigned owner, struct guard *guard,
                 const struct guard *other);
/* The conditions of `guard` that `other` does not have. */
struct guard guard_without(const struct guard *guard, const struct guard *other);

struct source guard_select(struct draft *draft, unsigned owner, const struct guard *guard,
                           struct source if_holds, struct source otherwise);
/* 1 or 0. */
struct source guard_value(struct draft *draft, unsigned owner, const struct guard *guard);
