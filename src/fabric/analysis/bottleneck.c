/* A sampled design is judged by its rates (flow/rates.c). The rest of this file is for a simulated
 * kernel, whose nodes state what they wait for, and of which there may be only statistics.
 *
 * It starts at the busiest node and asks why it does not fire: because a channel is not taken,
 * which leads downstream, or because one is empty, which leads upstream. The walk ends at a node
 * that waits for no other, or closes a ring. A ring that only leads upstream is a loop of the
 * kernel's. One that also leads downstream has a short way whose buffers cannot cover the long one.
 */
#include "fabric/analysis/bottleneck.h"

#include "base/app/alloc.h"
#include "base/text/text.h"
#include "fabric/flow/diagnosis.h"

#include <inttypes.h>
#include <stdlib.h>

#define FULL_RATE 1.05 /* an interval up to this counts as one cycle */

enum {
    NODES_NAMED = 8,
};

const char *const cause_names[CAUSES] = {"unknown", "none", "memory",  "fifo",
                                         "loop",    "node", "outside", "clock"};

static const struct wait no_wait = {NO_INDEX, false};

static uint64_t stalled(const struct statistics *sum, uint32_t channel)
{
    return sum->channels[channel].of[COUNT_STALL_OUT];
}

static uint64_t empty(const struct statistics *sum, uint32_t channel)
{
    return range_size((struct range){
        sum->channels[channel].of[COUNT_ACTIVE] + stalled(sum, channel), sum->cycles});
}

/* With `feeder` NO_INDEX, of all its outputs. */
static struct wait most_stalled_output(const struct statistics *sum, const struct element *element,
                                       uint32_t feeder, uint32_t except)
{
    struct wait worst = no_wait;
    for (uint32_t i = 0; i < element->channel_count[OUTPUTS]; i++) {
        uint32_t channel = element->channels[OUTPUTS][i];
        if (channel != except && stalled(sum, channel) > 0 &&
            (feeder == NO_INDEX || sum->design->channels[channel].feeder == feeder) &&
            (worst.channel == NO_INDEX || stalled(sum, channel) > stalled(sum, worst.channel)))
            worst = (struct wait){channel, true};
    }
    return worst;
}

/* An input may be empty without being wanted, as a merge's is. So it is not blamed for the cycles
 * in which another was the only one missing. */
static struct wait most_missed_input(const struct statistics *sum, const struct element *element,
                                     uint64_t waiting, uint64_t *blame)
{
    uint64_t starved = 0;
    for (uint32_t i = 0; i < element->channel_count[INPUTS]; i++)
        starved += sum->channels[element->channels[INPUTS][i]].of[COUNT_STALL_IN];
    struct wait worst = no_wait;
    *blame = 0;
    for (uint32_t i = 0; i < element->channel_count[INPUTS]; i++) {
        uint32_t channel = element->channels[INPUTS][i];
        uint64_t others = starved - sum->channels[channel].of[COUNT_STALL_IN];
        uint64_t cycles = min_u64(empty(sum, channel), range_size((struct range){others, waiting}));
        if (cycles > *blame) {
            *blame = cycles;
            worst = (struct wait){channel, false};
        }
    }
    return worst;
}

/* Its own result comes back to it over an edge that has no route, and sets its pace. */
static bool waits_for_own_result(const struct statistics *sum, uint32_t index)
{
    const struct design *design = sum->design;
    double interval = interval_of(&sum->elements[index]);
    for (const struct graph_edge *e = design->edges; e < design->edges + design->count.edges; e++)
        if (design->nodes[e->to].element == index && e->step_count == 0 &&
            (strcmp(design->nodes[e->from].operation, "carry") == 0 ||
             strcmp(design->nodes[e->from].operation, "init") == 0))
            return interval > FULL_RATE && interval <= design->elements[index].latency * FULL_RATE;
    return false;
}

static struct wait wait_of_node(const struct statistics *sum, uint32_t index)
{
    const struct element *element = &sum->design->elements[index];
    const uint64_t *of = sum->elements[index].of;
    uint64_t waiting =
        range_size((struct range){of[COUNT_ACTIVE] + of[COUNT_STALL_OUT], sum->cycles});
    uint64_t for_input;
    struct wait input = most_missed_input(sum, element, waiting, &for_input);
    uint64_t for_itself =
        element->channel_count[INPUTS] ? waiting - for_input : of[COUNT_MEMORY_STALLS];
    if (waits_for_own_result(sum, index))
        return no_wait;
    if (interval_of(&sum->elements[index]) <= FULL_RATE && of[COUNT_ACTIVE] > sum->cycles / 2)
        return no_wait;
    if (of[COUNT_STALL_OUT] > max_u64(for_input, for_itself))
        return most_stalled_output(sum, element, NO_INDEX, NO_INDEX);
    return for_input > for_itself ? input : no_wait;
}

/* A place that is emptied can be filled only in the next cycle, so a FIFO with one place cannot
 * pass a token more often than in every second. */
static bool halves_the_rate(const struct statistics *sum, const struct element *element)
{
    return element->kind == ELEMENT_FIFO && element->depth == 1 &&
           element->channel_count[OUTPUTS] == 1 &&
           interval_of(&sum->channels[element->channels[OUTPUTS][0]]) <= 2 * FULL_RATE;
}

/* `*at` becomes the element that the wait is for. */
static struct wait next_wait(const struct statistics *sum, struct wait wait, uint32_t *at)
{
    const struct channel *channel = &sum->design->channels[wait.channel];
    *at = wait.is_full ? channel->to : channel->from;
    if (*at == NO_INDEX)
        return no_wait;
    const struct element *element = &sum->design->elements[*at];
    if (halves_the_rate(sum, element))
        return no_wait;
    if (element->kind == ELEMENT_FIFO && element->channel_count[INPUTS] == 1)
        return wait.is_full ? most_stalled_output(sum, element, NO_INDEX, NO_INDEX)
                            : (struct wait){element->channels[INPUTS][0], false};
    if (!is_switch(element) || (!wait.is_full && channel->feeder == NO_INDEX))
        return wait_of_node(sum, *at);
    if (wait.is_full)
        return most_stalled_output(sum, element, wait.channel, NO_INDEX);
    /* A token that forks waits for the slowest of its ways. */
    struct wait sibling = most_stalled_output(sum, element, channel->feeder, wait.channel);
    return sibling.channel != NO_INDEX &&
                   stalled(sum, channel->feeder) > empty(sum, channel->feeder)
               ? sibling
               : (struct wait){channel->feeder, false};
}

/* Of the nodes that fire at least half as often as any, the one that goes on longest. */
static uint32_t busiest_node(const struct statistics *sum)
{
    const struct design *design = sum->design;
    uint64_t most = 0;
    uint32_t busiest = NO_INDEX;
    for (uint32_t e = 0; e < design->count.elements; e++)
        if (!is_wiring(&design->elements[e]))
            most = max_u64(most, sum->elements[e].of[COUNT_ACTIVE]);
    for (uint32_t e = 0; e < design->count.elements; e++) {
        const uint64_t *of = sum->elements[e].of;
        if (!is_wiring(&design->elements[e]) && of[COUNT_ACTIVE] > most / 2 &&
            (busiest == NO_INDEX || of[COUNT_LAST] > sum->elements[busiest].of[COUNT_LAST]))
            busiest = e;
    }
    return busiest;
}

static uint64_t rounded_up(double value)
{
    return u64_of(value) + (value < 0x1p63 && value - (double)u64_of(value) > 0.01);
}

/* How to ask weft's own simulator for another depth. */
static char *setting_for(const struct design *design, const struct element *fifo, uint64_t depth)
{
    if (!*design->settings)
        return xstrdup("");
    return xformat(" (--set fifo.%s=%" PRIu64 "; --size-fifos sizes them all)",
                   is_setting_key(fifo->name) ? fifo->name : id_text(fifo->id).text, depth);
}

static void blame_single_place(const struct statistics *sum, struct bottleneck *found)
{
    const struct design *design = sum->design;
    const struct element *fifo = &design->elements[found->element];
    uint64_t others = 0;
    for (const struct element *e = design->elements; e < design->elements + design->count.elements;
         e++)
        others += e != fifo && halves_the_rate(sum, e);
    char *setting = setting_for(design, fifo, 2);
    found->cause = CAUSE_FIFO;
    found->text = xformat("\"%s\" has a depth of 1, which halves the rate: it cannot take a token "
                          "in the cycle in which it gives one",
                          fifo->name);
    found->advice = others ? xformat("Deepen it from 1 to 2, and the %s of that depth%s.",
                                     count_text(others, "other").text,
                                     *setting ? " (--set fifo.depth=2, or --size-fifos)" : "")
                           : xformat("Deepen it from 1 to 2%s.", setting);
    free(setting);
}

static void blame_feedback(const struct statistics *sum, struct bottleneck *found)
{
    const struct element *element = &sum->design->elements[found->element];
    found->cause = CAUSE_LOOP;
    found->text = xformat("\"%s\" waits for its own result, and so fires every %.1f cycles",
                          element->name, interval_of(&sum->elements[found->element]));
    found->advice = xformat("Its %s takes %" PRIu32 " cycles. Shorten that, or carry several "
                            "independent values through it.",
                            element->operation, element->latency);
}

static void blame_node(const struct statistics *sum, struct bottleneck *found)
{
    const struct element *element = &sum->design->elements[found->element];
    const struct counts *counts = &sum->elements[found->element];
    double interval = interval_of(counts);
    if (counts->of[COUNT_MEMORY_STALLS] == 0 || interval <= FULL_RATE) {
        found->cause = CAUSE_NODE;
        found->text =
            xformat("\"%s\" fires every %.1f cycles without waiting for another node, and "
                    "the rest keep its pace",
                    element->name, interval);
        found->advice = xstrdup("Give it less to do, pipeline it, or share its work among copies.");
        return;
    }
    found->cause = CAUSE_MEMORY;
    found->text = xformat(
        "\"%s\" waits for memory in %.0f%% of the cycles, and so fires every %.1f", element->name,
        100 * (double)counts->of[COUNT_MEMORY_STALLS] / (double)sum->cycles, interval);
    found->advice = element->depth == NO_INDEX
                        ? xstrdup("Allow it more outstanding requests, or lower the latency.")
                        : xformat("Allow it %" PRIu64 " outstanding requests instead of %" PRIu32
                                  ", or lower the latency.",
                                  rounded_up(interval * element->depth), element->depth);
}

static void blame_loop(const struct statistics *sum, const struct wait ring[], size_t length,
                       struct bottleneck *found)
{
    const struct design *design = sum->design;
    struct bytes names = {0};
    uint64_t slowest = 0, in_nodes = 0, in_wiring = 0, named = 0;
    for (size_t i = length; i-- > 0;) {
        uint32_t index = design->channels[ring[i].channel].to;
        const struct element *element = &design->elements[index];
        uint64_t latency = element->latency == NO_INDEX ? 0 : element->latency;
        *(is_wiring(element) ? &in_wiring : &in_nodes) += latency;
        if (is_wiring(element))
            continue;
        if (named++ <= NODES_NAMED)
            bytes_format(&names, "%s\"%s\"", named > 1 ? ", " : "",
                         named > NODES_NAMED ? "..." : element->name);
        found->element = latency > slowest || named == 1 ? index : found->element;
        slowest = max_u64(slowest, latency);
    }
    require_memory(!names.failed);
    found->cause = CAUSE_LOOP;
    found->text = xformat("the loop through %s lets a token by every %.1f cycles",
                          named ? (char *)names.data : "the wiring",
                          interval_of(&sum->channels[ring->channel]));
    found->advice = slowest ? xformat("A turn takes %" PRIu64 " cycles in its nodes and %" PRIu64
                                      " in switches and FIFOs. Shorten it, or carry "
                                      "several independent values around it.",
                                      in_nodes, in_wiring)
                            : xstrdup("Shorten it, or carry several independent values around it.");
    bytes_free(&names);
}

/* The ring turns from downstream to upstream at a node that joins the two ways. */
static void blame_buffers(const struct statistics *sum, const struct wait ring[], size_t length,
                          struct bottleneck *found)
{
    const struct design *design = sum->design;
    const struct channel *turn = NULL;
    uint64_t held = 0;
    for (size_t i = 0; i < length; i++) {
        const struct channel *channel = &design->channels[ring[i].channel];
        held += ring[i].is_full && channel->capacity != NO_INDEX ? channel->capacity : 0;
        if (ring[i].is_full && (!turn || !ring[(i + 1) % length].is_full))
            turn = channel;
    }
    invariant(turn);
    const struct element *buffer = &design->elements[turn->from];
    double interval = interval_of(&sum->channels[turn - design->channels]);
    found->cause = CAUSE_FIFO;
    found->element = turn->from;
    found->text =
        xformat("\"%s\" is too shallow: it fills while \"%s\" waits for its other operand, "
                "which comes a longer way, so a token passes every %.1f cycles",
                buffer->name, design->elements[turn->to].name, interval);
    uint64_t depth = max_u64(buffer->depth + rounded_up((double)held * (interval - 1)), 2);
    char *setting = setting_for(design, buffer, depth);
    found->advice = buffer->depth == NO_INDEX
                        ? xstrdup("Add buffers after it, or shorten the other way.")
                        : xformat("Deepen it from %" PRIu32 " to about %" PRIu64
                                  "%s, or shorten the other way.",
                                  buffer->depth, depth, setting);
    free(setting);
}

/* Every unit of weft's own fabric is pipelined. So one that waits for nothing, and has no more to
 * do than the busiest, was only held up while the first tokens found their way. */
static bool is_only_filling(const struct statistics *sum, uint32_t busiest, uint32_t index)
{
    const uint64_t *of = sum->elements[index].of;
    return *sum->design->settings && of[COUNT_ACTIVE] <= sum->elements[busiest].of[COUNT_ACTIVE] &&
           (!of[COUNT_MEMORY_STALLS] || interval_of(&sum->elements[index]) <= FULL_RATE);
}

static void blame_element(const struct statistics *sum, uint32_t busiest, struct bottleneck *found)
{
    if (halves_the_rate(sum, &sum->design->elements[found->element])) {
        blame_single_place(sum, found);
    } else if (waits_for_own_result(sum, found->element)) {
        blame_feedback(sum, found);
    } else if (is_only_filling(sum, busiest, found->element)) {
        *found = (struct bottleneck){CAUSE_NONE, NO_INDEX, .interval = found->interval};
        found->text = xformat("none: \"%s\" loses cycles only while the pipeline fills",
                              sum->design->elements[busiest].name);
    } else {
        blame_node(sum, found);
    }
}

static void follow_waits(const struct statistics *sum, struct bottleneck *found)
{
    size_t states = 2 * (size_t)sum->design->count.channels, length = 0;
    struct wait *path = xcalloc(states + 1, sizeof *path);
    size_t *visit = xcalloc(states + 1, sizeof *visit); /* 1 + the place in the path */
    const uint32_t busiest = found->element;
    struct wait wait = wait_of_node(sum, busiest);
    for (; wait.channel != NO_INDEX && !visit[2 * wait.channel + wait.is_full];
         wait = next_wait(sum, wait, &found->element)) {
        path[length++] = wait;
        visit[2 * wait.channel + wait.is_full] = length;
    }
    size_t start = wait.channel == NO_INDEX ? length : visit[2 * wait.channel + wait.is_full] - 1;
    bool leads_down = false;
    for (size_t i = start; i < length; i++)
        leads_down |= path[i].is_full;
    if (start < length) {
        (leads_down ? blame_buffers : blame_loop)(sum, path + start, length - start, found);
    } else if (found->element != NO_INDEX) {
        blame_element(sum, busiest, found);
    } else {
        found->cause = CAUSE_OUTSIDE;
        found->text = xformat("whatever lies outside the design is slow to %s \"%s\"",
                              path[length - 1].is_full ? "take from" : "feed",
                              sum->design->channels[path[length - 1].channel].name);
        found->advice = xstrdup("Look there: the design itself could go faster.");
    }
    free(path);
    free(visit);
}

struct bottleneck bottleneck_find(const struct mapped *mapped)
{
    const struct statistics *sum = &mapped->sum;
    uint32_t busiest = busiest_node(sum);
    struct bottleneck found = {.element = NO_INDEX};
    const struct counts *counts = busiest == NO_INDEX ? NULL : &sum->elements[busiest];
    found.interval = counts ? interval_of(counts) : 0;
    if (mapped->broken_count == mapped->run_count) {
        found.text = xformat("not sought, since the %s does not run through",
                             mapped->is_sampled ? "design" : "kernel");
    } else if (mapped->is_sampled) {
        found.interval = 0;
        diagnose_sampled(mapped, &found);
    } else if (mapped->lacks & (LACKS_STALLS | LACKS_HANDSHAKES | LACKS_SOME_EVENTS) || !counts ||
               found.interval == 0) {
        found.text = xformat("not known: %s", found.interval == 0
                                                  ? "no node fired twice"
                                                  : "the trace does not say who waits for whom");
    } else if (found.interval <= FULL_RATE) {
        found.cause = CAUSE_NONE;
        found.text = xformat("none: \"%s\" fires in every cycle once the pipeline is full",
                             mapped->design.elements[busiest].name);
    } else {
        found.element = busiest;
        found.lost_cycles =
            range_size((struct range){counts->of[COUNT_FIRST] + counts->of[COUNT_ACTIVE],
                                      counts->of[COUNT_LAST] + counts->of[COUNT_RUNS]});
        follow_waits(sum, &found);
    }
    found.advice = found.advice ? found.advice : xstrdup("");
    return found;
}

void bottleneck_free(struct bottleneck *bottleneck)
{
    free(bottleneck->text);
    free(bottleneck->advice);
}
