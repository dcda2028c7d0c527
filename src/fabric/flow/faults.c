/* Each rule gives one finding for a design: it describes the worst case, and counts them all. */
#include "fabric/flow/faults.h"

#include "base/app/alloc.h"
#include "fabric/flow/flow.h"
#include "fabric/flow/measure.h"

#include <inttypes.h>

enum {
    LONG_WAIT = 100, /* cycles */
    MANY_TOKENS = 100,
};

struct worst {
    uint32_t index;
    uint64_t size, count;
};

/* A `size` of 0 is no case. Of equal ones the first is kept. */
static void consider(struct worst *worst, uint32_t index, uint64_t size)
{
    worst->count += size > 0;
    if (size > worst->size)
        *worst = (struct worst){index, size, worst->count};
}

static struct short_text others_text(const struct worst *worst, const char *noun)
{
    struct short_text text = {""};
    if (worst->count > 1)
        snprintf(text.text, sizeof text.text, "; likewise %" PRIu64 " more %s%s", worst->count - 1,
                 noun,
                 worst->count == 2               ? ""
                 : noun[strlen(noun) - 1] == 's' ? "es"
                                                 : "s");
    return text;
}

static uint64_t tokens_on(const struct mapped *mapped, uint32_t channel)
{
    return mapped->sum.channels[channel].of[COUNT_ACTIVE];
}

/* A request is lost on every bus that it has crossed. It has come latest to the one that ends at
 * whoever lost it. */
void find_unanswered_requests(const struct mapped *mapped, struct findings *findings)
{
    const struct flow *flow = mapped->design.bus_count ? flow_of(mapped) : NULL;
    struct worst worst = {0};
    for (uint32_t b = 0; flow && b < flow->bus_count; b++)
        consider(&worst, b, flow->buses[b].lost ? 1 + flow->buses[b].first_lost : 0);
    if (worst.count == 0)
        return;
    const struct bus_link *bus = &mapped->design.buses[worst.index];
    const struct bus_flow *use = &flow->buses[worst.index];
    findings_add(findings, (struct finding){
                               "unanswered-request", FABRIC_LAYER, use->lost,
                               xformat("\"%s\" has left %" PRIu64
                                       " of its %s unanswered, the first since cycle %" PRIu64 "%s",
                                       bus->name, use->lost,
                                       count_text(use->requests, request_noun(bus)).text,
                                       use->first_lost, others_text(&worst, "bus").text),
                               xstrdup("`weft dump transactions` lists them, with no end."),
                               .subject = xstrdup(bus->name)});
}

/* Its taker is not itself stuck behind such a token, and nothing else explains the wait. */
static uint64_t starvation_of(const struct mapped *mapped, const struct flow *flow,
                              uint32_t channel)
{
    const struct channel_flow *of = &flow->channels[channel];
    uint32_t taker = mapped->design.channels[channel].to;
    if (of->final_wait < max_u64(LONG_WAIT, 4 * of->longest_wait) ||
        10 * of->final_wait * mapped->run_count < mapped->sum.cycles)
        return 0;
    const struct element *element = taker == NO_INDEX ? NULL : &mapped->design.elements[taker];
    for (uint32_t i = 0; element && i < element->channel_count[OUTPUTS]; i++)
        if (2 * flow->channels[element->channels[OUTPUTS][i]].final_wait >= of->final_wait)
            return 0;
    /* One that has had as many from another input is a join at its end. */
    for (uint32_t i = 0; element && i < element->channel_count[INPUTS]; i++)
        if (!flow->channels[element->channels[INPUTS][i]].final_wait &&
            tokens_on(mapped, channel) &&
            tokens_on(mapped, element->channels[INPUTS][i]) == tokens_on(mapped, channel))
            return 0;
    return of->final_wait;
}

static void find_starved_inputs(const struct mapped *mapped, const struct flow *flow,
                                struct findings *findings)
{
    struct worst worst = {0};
    for (uint32_t c = 0; c < mapped->design.count.channels; c++)
        consider(&worst, c, starvation_of(mapped, flow, c));
    if (worst.count == 0)
        return;
    const struct channel *channel = &mapped->design.channels[worst.index];
    bool has_taker = channel->to != NO_INDEX;
    const struct element *taker = has_taker ? &mapped->design.elements[channel->to] : NULL;
    findings_add(findings,
                 (struct finding){
                     "starved-input", FABRIC_LAYER, worst.count,
                     xformat("\"%s\" held valid for %s %s, and was never served%s%s%s%s",
                             channel->name, worst.size >= mapped->sum.cycles ? "all" : "the last",
                             count_text(worst.size, "cycle").text, taker ? " by \"" : "",
                             taker ? taker->name : "", taker ? "\"" : "",
                             others_text(&worst, "channel").text),
                     xstrdup(taker && taker->channel_count[INPUTS] > 1
                                 ? "If that block arbitrates, let its inputs take turns."
                                 : "See what its ready is waiting for."),
                     .subject = xstrdup(channel->name)});
}

static void find_growing_queues(const struct mapped *mapped, const struct flow *flow,
                                struct findings *findings)
{
    struct worst worst = {0};
    for (uint32_t e = 0; e < mapped->design.count.elements; e++)
        if (flow->occupancies[e] && flow->occupancies[e]->is_growing)
            consider(&worst, e, whole_tokens(flow->occupancies[e]->peak));
    if (worst.count == 0)
        return;
    const char *name = mapped->design.elements[worst.index].name;
    findings_add(
        findings,
        (struct finding){
            "growing-queue", FABRIC_LAYER, worst.count,
            xformat("\"%s\" grows to %s, and is still growing at the end%s", name,
                    count_text(worst.size, "token").text, others_text(&worst, "block").text),
            xstrdup("No depth is enough for a longer run: what drains it must be as quick "
                    "as what fills it."),
            .subject = xstrdup(name)});
}

/* It has an output, and takes far more after its last offer than it ever needed for one. A bus's
 * slave need not give what it takes, nor need an output that moved before any input did. */
static uint64_t vanished_in(const struct design *design, const struct flow *flow,
                            const struct stage *stage)
{
    const struct element *element =
        stage->element == NO_INDEX ? NULL : &design->elements[stage->element];
    bool has_output = false;
    bool gave_unfed = stage->count[OUTPUTS] && stage->most_between == 0;
    if (!element || stage->is_unseen || gave_unfed ||
        stage->after_last < max_u64(MANY_TOKENS, 4 * stage->most_between))
        return 0;
    for (uint32_t i = 0; i < stage->count[INPUTS]; i++)
        if (flow->stages.ends[stage->channels[INPUTS][i]].bus != NO_INDEX ||
            design->channels[stage->channels[INPUTS][i]].is_direction_guessed)
            return 0;
    for (uint32_t i = 0; i < element->channel_count[OUTPUTS]; i++) {
        uint32_t channel = element->channels[OUTPUTS][i];
        if (flow->channels[channel].final_wait || design->channels[channel].is_direction_guessed)
            return 0;
        has_output |= flow->stages.ends[channel].bus == NO_INDEX;
    }
    return has_output ? stage->after_last : 0;
}

static void find_vanishing_tokens(const struct mapped *mapped, const struct flow *flow,
                                  struct findings *findings)
{
    struct worst worst = {0};
    for (uint32_t s = 0; s < flow->stages.count; s++)
        consider(&worst, s, vanished_in(&mapped->design, flow, &flow->stages.items[s]));
    if (worst.count == 0)
        return;
    const struct stage *stage = &flow->stages.items[worst.index];
    const struct element *element = &mapped->design.elements[stage->element];
    uint32_t output =
        *(stage->count[OUTPUTS] ? stage->channels[OUTPUTS] : element->channels[OUTPUTS]);
    findings_add(
        findings,
        (struct finding){
            "tokens-vanish", FABRIC_LAYER, worst.count,
            xformat("\"%s\" takes %s%s, and offers none on \"%s\"%s", element->name,
                    stage->count[OUTPUTS] ? "its last " : "", count_text(worst.size, "token").text,
                    mapped->design.channels[output].name, others_text(&worst, "block").text),
            xstrdup("See whether it drops them, or waits for the end of a frame that never "
                    "comes."),
            .subject = xstrdup(element->name)});
}

void find_flow_faults(const struct mapped *mapped, struct findings *findings)
{
    const struct flow *flow = flow_of(mapped);
    if (!flow)
        return;
    /* Where everything has stopped, that finding names the channels. */
    if (mapped->broken_count == 0)
        find_starved_inputs(mapped, flow, findings);
    find_growing_queues(mapped, flow, findings);
    find_vanishing_tokens(mapped, flow, findings);
}
