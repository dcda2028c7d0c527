/* The cycles are read twice. The first pass learns how the design behaves: which signals only
 * follow others, which inputs a stage cannot do without, which stages hold their tokens, and how
 * many requests a bus may have open. The second, in accounting.c, uses that to say whose time each
 * cycle is. Both go through all the cycles, since what is held at the start of a window depends on
 * those before, but they count only those within it. */
#include "fabric/flow/measure.h"

#include "base/app/alloc.h"
#include "fabric/flow/measuring.h"
#include "fabric/read/outcome.h"
#include "fabric/read/reader.h"

enum {
    LEAST_OVERDUE = 100, /* cycles after which a request may count as lost */
};

static void learn_channel(struct measuring *work, const struct cycle_block *block, uint32_t channel)
{
    struct handshake_style *style = &work->stall_causes.styles[channel];
    struct channel_flow *flow = &work->flow->channels[channel];
    struct channel_meter *meter = &work->channels[channel];
    const uint8_t *handshakes = block_handshakes(block, channel);
    for (size_t t = 0; t < block->length; t++) {
        uint64_t now = block->first + t + 1;
        uint8_t handshake = handshakes[t];
        flow->moved += stall_causes_of(&work->stall_causes, channel)[t] == TRANSFER &&
                       is_in_window(work, now - 1);
        if (handshake & NO_EDGE)
            continue;
        flow->edges += is_in_window(work, now - 1);
        if (handshake == TRANSFER) {
            style->taken_at_once += meter->previous != VALID;
            style->joint_rises += meter->previous == 0 && now > 1;
            if (meter->latest_transfer)
                flow->least_gap =
                    min_u64(flow->least_gap ?: UINT64_MAX, now - meter->latest_transfer);
            meter->latest_transfer = now;
        }
        if (handshake == VALID && meter->previous != VALID)
            meter->waiting_since = now;
        if (handshake != VALID && meter->previous == VALID)
            flow->longest_wait = max_u64(flow->longest_wait, now - meter->waiting_since);
        meter->previous = handshake;
    }
}

/* A DMA engine has few commands and much data, yet does nothing until its next command comes. */
static void learn_rest(struct measuring *work, const struct cycle_block *block, uint32_t index,
                       size_t t, struct occupancy_cycle cycle)
{
    const struct stage *stage = &work->flow->stages.items[index];
    struct stage_meter *meter = &work->stages[index];
    for (uint32_t i = 0; meter->rest && cycle.tokens[INPUTS] == 1 && i < stage->count[INPUTS];
         i++) {
        const uint8_t *handshakes = block_handshakes(block, stage->channels[INPUTS][i]);
        if (handshakes[t] != TRANSFER || (t > 0 && handshakes[t - 1] == VALID))
            continue;
        meter->waker = stage->channels[INPUTS][i];
        meter->ended_rest = meter->rest;
    }
    if (cycle.tokens[OUTPUTS]) {
        work->awaited[meter->waker] += meter->ended_rest;
        meter->ended_rest = 0;
    }
    meter->rest = cycle.counts && cycle.is_empty && !cycle.tokens[INPUTS] ? meter->rest + 1 : 0;
}

static void learn_stage(struct measuring *work, const struct cycle_block *block, uint32_t index)
{
    struct stage *stage = &work->flow->stages.items[index];
    for (size_t t = 0; t < block->length; t++) {
        struct occupancy_cycle cycle = {.counts = is_in_window(work, block->first + t)};
        unsigned seen[SIDES] = {0}; /* a bit for each handshake */
        for (enum side side = INPUTS; side < SIDES; side++) {
            for (uint32_t i = 0; i < stage->count[side]; i++) {
                cycle.tokens[side] +=
                    block_handshakes(block, stage->channels[side][i])[t] == TRANSFER;
                seen[side] |=
                    1U << stall_causes_of(&work->stall_causes, stage->channels[side][i])[t];
            }
        }
        for (uint32_t i = 0; cycle.tokens[INPUTS] && i < stage->count[INPUTS]; i++)
            work->bypassed[stage->channels[INPUTS][i]] +=
                block_handshakes(block, stage->channels[INPUTS][i])[t] == READY;
        work->has_parted[index] |= cycle.tokens[OUTPUTS] % max_u64(stage->count[OUTPUTS], 1) != 0;
        cycle.is_empty = !(seen[OUTPUTS] & (1 << VALID | 1 << TRANSFER));
        cycle.is_full = seen[INPUTS] == 1 << VALID && seen[OUTPUTS] & 1 << VALID;
        if (stage->count[INPUTS] > 1)
            learn_rest(work, block, index, t, cycle);
        uint64_t *taken = &work->stages[index].taken_since_offer;
        *taken += cycle.counts ? cycle.tokens[INPUTS] : 0;
        if (!cycle.is_empty) {
            stage->most_between = max_u64(stage->most_between, *taken);
            *taken = 0;
        }
        if (stage->occupancy.is_known)
            occupancy_add_cycle(stage, &work->stages[index].occupancy, cycle);
    }
}

static void learn_block(struct measuring *work, const struct cycle_block *block)
{
    const struct design *design = block->design;
    for (uint32_t c = 0; c < design->count.channels; c++)
        learn_channel(work, block, c);
    for (uint32_t s = 0; s < work->flow->stages.count; s++)
        learn_stage(work, block, s);
    for (size_t t = 0; design->bus_count && t < block->length; t++) {
        transaction_reader_advance(&work->transactions, block->first + t + 1);
        for (uint32_t b = 0; b < design->bus_count; b++) {
            const struct bus_state *state = &work->transactions.buses[b];
            struct bus_style *style = &work->stall_causes.bus_styles[b];
            struct bus_flow *bus = &work->flow->buses[b];
            style->peak_open = max_u64(style->peak_open, state->open_count);
            style->least_delay = min_u64(style->least_delay, state->least_delay);
            if (is_in_window(work, block->first + t))
                bus->peak_open = max_u64(bus->peak_open, state->open_count);
        }
    }
}

static void count_transaction(const struct transaction *transaction, void *context)
{
    struct measuring *work = context;
    struct bus_flow *bus = &work->flow->buses[transaction->bus];
    const uint32_t *channels = work->mapped->design.buses[transaction->bus].channels;
    uint64_t end = transaction->is_answered ? transaction->end : work->run->cycles,
             latency = end - transaction->start,
             *longest = &work->longest_latency[transaction->bus];
    bus->open_cycles +=
        range_size(range_overlap((struct range){transaction->start, end}, work->window));
    if (transaction->is_answered)
        *longest = max_u64(*longest, latency);
    if (!is_in_window(work, end - !transaction->is_answered))
        return;
    bus->requests++;
    bus->beats += transaction->beats;
    bus->bytes += transaction->bytes;
    bus->peak_open = max_u64(bus->peak_open, 1);
    if (transaction->is_answered) {
        quantiles_add(&bus->latencies, latency);
        return;
    }
    bus->unanswered++;
    bool is_refused =
        channels[RESPONSE] != NO_INDEX && work->channels[channels[RESPONSE]].previous == VALID;
    if (!is_refused && latency >= max_u64(LEAST_OVERDUE, 2 * *longest) && bus->lost++ == 0)
        bus->first_lost = transaction->start;
}

static void end_learning(struct measuring *work)
{
    uint64_t cycles = work->run->cycles;
    for (uint32_t s = 0; s < work->flow->stages.count; s++) {
        struct stage *stage = &work->flow->stages.items[s];
        occupancy_end_run(stage, &work->stages[s].occupancy);
        stage->after_last = max_u64(stage->after_last, work->stages[s].taken_since_offer);
    }
    for (uint32_t c = 0; c < work->mapped->design.count.channels; c++) {
        uint64_t *wait = &work->flow->channels[c].final_wait;
        if (work->channels[c].previous == VALID && is_in_window(work, cycles - 1))
            *wait = max_u64(*wait, cycles + 1 - work->channels[c].waiting_since);
    }
}

static void ignore_transaction(const struct transaction *transaction, void *context)
{
    (void)transaction, (void)context;
}

static void read_run(struct measuring *work, const struct fabric_run *run, bool is_learning)
{
    const struct design *design = &work->mapped->design;
    struct recording *recording = work->mapped->survey->recording;
    struct allocations allocations = {0};
    struct cycle_reader reader;
    work->run = run;
    cycle_reader_open(&reader, recording, run, &NO_FILTER);
    work->stall_causes.capacity = reader.block.capacity;
    ALLOCATE(&allocations, work->stall_causes.columns,
             reader.block.capacity * design->count.channels);
    ALLOCATE(&allocations, work->stall_causes.was_ready, design->count.channels);
    ALLOCATE(&allocations, work->channels, design->count.channels);
    ALLOCATE(&allocations, work->stages, work->flow->stages.count);
    ALLOCATE(&allocations, work->longest_latency, design->bus_count);
    require_memory(!allocations.failed);
    transaction_reader_open(&work->transactions, recording, run,
                            is_learning ? count_transaction : ignore_transaction, work);
    while (cycle_reader_next_block(&reader)) {
        stall_causes_stretch(&work->stall_causes, &reader.block);
        (is_learning ? learn_block : account_block)(work, &reader.block);
    }
    transaction_reader_close(&work->transactions);
    if (is_learning)
        end_learning(work);
    cycle_reader_close(&reader);
    allocations_free(&allocations);
}

static void read_runs(struct measuring *work, bool is_learning)
{
    const struct fabric_survey *survey = work->mapped->survey;
    for (size_t i = 0; i < survey->run_count; i++)
        if (survey->runs[i]->mapped == work->mapped && survey->runs[i]->cycles > work->window.start)
            read_run(work, survey->runs[i], is_learning);
}

/* False if some cycles were not stored. */
static bool add_up_runs(const struct mapped *mapped, struct statistics *whole)
{
    const struct fabric_survey *survey = mapped->survey;
    for (size_t i = 0; i < survey->run_count; i++) {
        struct allocations allocations = {0};
        struct statistics statistics;
        if (survey->runs[i]->mapped != mapped)
            continue;
        if (!filter_keeps_all(&survey->runs[i]->start.filter))
            return false;
        fabric_run_statistics(survey->recording, survey->runs[i], &statistics, &allocations);
        statistics_add(whole, &statistics);
        allocations_free(&allocations);
    }
    return true;
}

static void set_styles(struct measuring *work, const struct statistics *whole)
{
    const struct design *design = whole->design;
    const struct stages *stages = &work->flow->stages;
    for (uint32_t c = 0; c < design->count.channels; c++) {
        const struct channel_ends *ends = &stages->ends[c];
        const struct bus_link *bus =
            has_role(stages, c, REQUEST) ? &design->buses[ends->bus] : NULL;
        work->stall_causes.styles[c] = (struct handshake_style){
            whole->channels[c].of[COUNT_STALL_OUT], whole->channels[c].of[COUNT_STALL_IN],
            .may_follow_ready =
                design->channels[c].is_strobe ||
                (whole->channels[c].of[COUNT_STALL_IN] && ends->stages[OUTPUTS] != NO_INDEX &&
                 stages->items[ends->stages[OUTPUTS]].takes_all[OUTPUTS]),
            bus && bus->protocol >= APB && bus->channels[RESPONSE] == NO_INDEX,
            bus && bus->protocol == APB};
    }
    for (uint32_t b = 0; b < design->bus_count; b++)
        work->stall_causes.bus_styles[b].least_delay = UINT64_MAX;
    for (struct stage *stage = stages->items; stage < stages->items + stages->count; stage++)
        stage->occupancy.is_known =
            stage->count[INPUTS] && stage->count[OUTPUTS] && !stage->is_master && !stage->is_slave;
}

/* Whether its taker spends much time at rest for want of its tokens, each of which starts many. */
static bool is_trigger(const struct measuring *work, uint32_t channel)
{
    const struct mapped *mapped = work->mapped;
    if (work->awaited[channel] == 0 || 5 * work->awaited[channel] < mapped->sum.cycles)
        return false;
    const struct stages *stages = &work->flow->stages;
    const struct stage *taker = &stages->items[stages->ends[channel].stages[INPUTS]];
    uint64_t tokens = mapped->sum.channels[channel].of[COUNT_ACTIVE];
    return taker->is_master ||
           4 * tokens < mapped->sum.channels[busiest_channel(mapped, taker)].of[COUNT_ACTIVE];
}

static void conclude_learning(struct measuring *work, const struct statistics *whole)
{
    struct flow *flow = work->flow;
    for (uint32_t c = 0; c < whole->design->count.channels; c++)
        flow->channels[c].is_needed =
            flow->stages.ends[c].bus == NO_INDEX &&
            (20 * work->bypassed[c] < whole->channels[c].of[COUNT_ACTIVE] || is_trigger(work, c));
    for (uint32_t b = 0; b < flow->bus_count; b++) {
        struct bus_flow *use = &flow->buses[b];
        quantiles_finish(&use->latencies);
        if (is_unconnected(whole->design, &whole->design->buses[b], use->requests,
                           use->latencies.count))
            use->lost = 0;
    }
    for (uint32_t s = 0; s < flow->stages.count; s++) {
        const struct stage *stage = &flow->stages.items[s];
        if (!stage->occupancy.is_known || stage->element == NO_INDEX)
            continue;
        const struct occupancy **fullest = &flow->occupancies[stage->element];
        if (stage->occupancy.peak > (*fullest ? (*fullest)->peak : 0))
            *fullest = &stage->occupancy;
    }
}

static void measure(const struct mapped *mapped, const struct statistics *whole)
{
    const struct design *design = &mapped->design;
    struct flow *flow = mapped->flow;
    struct measuring work = {mapped, flow, .window = mapped->survey->window};
    stages_find(&flow->stages, whole, &flow->allocations);
    ALLOCATE(&flow->allocations, flow->channels, design->count.channels);
    ALLOCATE(&flow->allocations, flow->buses, design->bus_count);
    flow->occupancies = allocate(&flow->allocations, design->count.elements, sizeof(void *));
    ALLOCATE(&flow->allocations, work.stall_causes.styles, design->count.channels);
    ALLOCATE(&flow->allocations, work.stall_causes.bus_styles, design->bus_count);
    ALLOCATE(&flow->allocations, work.bypassed, design->count.channels);
    ALLOCATE(&flow->allocations, work.awaited, design->count.channels);
    ALLOCATE(&flow->allocations, work.has_parted, flow->stages.count);
    require_memory(!flow->allocations.failed);
    flow->bus_count = design->bus_count;
    set_styles(&work, whole);
    read_runs(&work, true);
    conclude_learning(&work, whole);
    read_runs(&work, false);
}

const struct flow *flow_of(const struct mapped *mapped)
{
    struct flow *flow = mapped->flow;
    if (mapped->is_sampled && !flow->is_sought) {
        struct statistics whole;
        flow->is_sought = true;
        require_memory(statistics_create(&whole, &mapped->design, &flow->allocations));
        if ((flow->is_known = add_up_runs(mapped, &whole)))
            measure(mapped, &whole);
    }
    return flow->is_known ? flow : NULL;
}
