#include "fabric/flow/occupancy.h"

#include "base/range.h"

#define LEAST_BACKLOG 32 /* tokens */
#define ROUNDING 1e-6    /* of weights such as a third */

static double larger(double a, double b)
{
    return a > b ? a : b;
}

void occupancy_add_cycle(struct stage *stage, struct occupancy_meter *meter,
                         struct occupancy_cycle cycle)
{
    struct occupancy *occupancy = &stage->occupancy;
    double held = meter->held > ROUNDING ? meter->held : 0,
           taken = cycle.tokens[INPUTS] * stage->weight[INPUTS];
    if (cycle.counts) {
        occupancy->sum += held;
        occupancy->peak = larger(occupancy->peak, held);
        occupancy->needed = larger(occupancy->needed, taken > 0 ? held + taken : 0);
        occupancy->taken += taken;
    }
    if (held > meter->peak) {
        meter->peak = held;
        meter->peak_cycle = meter->cycles_since_first;
    }
    if (!meter->has_given && !cycle.is_empty) {
        meter->has_given = true;
        meter->held_at_first_output = held;
        meter->first_latency = meter->cycles_since_first;
    }
    if (cycle.is_full && (!meter->was_full || held < meter->least_when_full))
        meter->least_when_full = held;
    meter->was_full |= cycle.is_full;
    meter->held_when_empty = cycle.is_empty ? held : meter->held_when_empty;
    meter->taken += taken;
    meter->cycles_since_first += meter->taken > 0;
    meter->held += taken - cycle.tokens[OUTPUTS] * stage->weight[OUTPUTS];
    /* A fork may give copies of a token before it takes it, but of one token only. */
    meter->gave_too_many |= meter->held < -1 - ROUNDING;
}

void occupancy_end_run(struct stage *stage, const struct occupancy_meter *meter)
{
    struct occupancy *occupancy = &stage->occupancy;
    /* Lost tokens add up: the stage then seems to hold many while it offers none, or many more than
     * when it was full. */
    double under_way = 2.0 * (double)meter->first_latency + 2;
    bool has_lost = meter->held > ROUNDING &&
                    (meter->held_when_empty > under_way ||
                     (meter->was_full && meter->held > 2 * meter->least_when_full + under_way));
    occupancy->is_known &= !meter->gave_too_many && !has_lost;
    occupancy->first_latency = max_u64(occupancy->first_latency, meter->first_latency);
    occupancy->has_backlog |= meter->peak >= LEAST_BACKLOG && 4 * meter->peak >= meter->taken &&
                              4 * meter->held_at_first_output < meter->peak;
    /* With several inputs or outputs, it may as well be dropping or merging them. */
    occupancy->is_growing |= stage->count[INPUTS] == 1 && stage->count[OUTPUTS] == 1 &&
                             !meter->was_full && meter->held >= larger(LEAST_BACKLOG, under_way) &&
                             20 * meter->held >= meter->taken && meter->held >= 0.9 * meter->peak &&
                             10 * meter->peak_cycle >= 9 * meter->cycles_since_first;
}
