#include "base/app/findings.h"

#include "base/app/alloc.h"

#include <stdlib.h>
#include <string.h>

struct short_text finding_stake(const struct finding *finding)
{
    bool is_in_cycles = strcmp(finding->layer, FABRIC_LAYER) == 0;
    struct short_text stake,
        cost = is_in_cycles ? count_text(finding->cost, "cycle") : duration_text(finding->cost);
    snprintf(stake.text, sizeof stake.text, "up to %.32s, %.*f%% of %s", cost.text,
             finding->share < 0.01 ? 2 : 0, 100 * finding->share, is_in_cycles ? "all" : "the run");
    return stake;
}

static bool comes_before(const struct finding *a, const struct finding *b)
{
    return b->cost > 0 && (a->cost == 0 || a->share > b->share);
}

void findings_add(struct findings *findings, struct finding finding)
{
    struct finding *place = APPEND(findings->items, findings->count);
    for (; place > findings->items && comes_before(&finding, place - 1); place--)
        *place = place[-1];
    *place = finding;
}

void findings_add_costed(struct findings *findings, struct finding finding, double cost,
                         double whole)
{
    finding.cost = u64_of(cost < whole ? cost : whole);
    finding.share = cost < whole ? cost / whole : 1;
    findings_add(findings, finding);
}

void findings_free(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        free(findings->items[i].text);
        free(findings->items[i].advice);
        free(findings->items[i].subject);
        free(findings->items[i].site);
    }
    free(findings->items);
}
