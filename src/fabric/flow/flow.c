#include "fabric/flow/flow.h"

#include <stdlib.h>

void flow_free(struct flow *flow)
{
    for (uint32_t b = 0; b < flow->bus_count; b++)
        quantiles_free(&flow->buses[b].latencies);
    allocations_free(&flow->allocations);
    *flow = (struct flow){0};
}

double share_of_peak(const struct mapped *mapped, uint32_t index)
{
    const struct bus_link *bus = &mapped->design.buses[index];
    const struct bus_flow *use = &mapped->flow->buses[index];
    double beats = bus->beat_bytes ? (double)use->bytes / bus->beat_bytes : (double)use->beats,
           cycles = (double)mapped->flow->channels[bus->channels[REQUEST]].edges;
    /* Each of APB's transfers has a cycle of setup. */
    return cycles > 0 ? beats / cycles * (bus->protocol == APB ? 2 : 1) : 0;
}

uint32_t busiest_channel(const struct mapped *mapped, const struct stage *stage)
{
    uint32_t busiest = NO_INDEX;
    for (enum side side = INPUTS; side < SIDES; side++)
        for (uint32_t i = 0; i < stage->count[side]; i++)
            if (busiest == NO_INDEX ||
                transfers_on(mapped, stage->channels[side][i]) > transfers_on(mapped, busiest))
                busiest = stage->channels[side][i];
    return busiest;
}
