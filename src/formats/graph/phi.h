/* Where several links lead to one operand, and one of them has a value in each iteration. */
#pragma once

#include "formats/graph/draft.h"

/* What a link brings, with a carry for each iteration that it crosses. */
struct source link_source(struct draft *draft, const struct link *link);

/* Makes node `phi` a select or a wire, and gives it its guard. `choice` is NULL, or the condition
 * on which it takes the first arm. A phi at the head of the loop is only noted: it has no guard,
 * and needs those of nodes that come after it. */
bool connect_phi(struct draft *draft, unsigned phi, const struct arms *arms,
                 const struct link *choice);
/* Makes carries of those. */
bool connect_loop_heads(struct draft *draft);
