/* The tables of cycle traces. Nodes and channels are added up over a design's invocations. */
#include "base/app/alloc.h"
#include "fabric/analysis/bottleneck.h"
#include "fabric/analysis/missing.h"
#include "fabric/flow/flow.h"
#include "fabric/flow/measure.h"
#include "fabric/read/reader.h"
#include "fabric/read/tokens.h"
#include "tables/dump.h"

#include <inttypes.h>
#include <stdlib.h>

static struct cell index_cell(uint32_t index)
{
    return count_cell_if(index != NO_INDEX, index);
}

static struct cell real_cell_if(bool is_known, double real)
{
    return is_known ? real_cell(real) : text_cell(NULL);
}

static struct cell tick_cell(const struct fabric_run *run, uint64_t cycle)
{
    return count_cell_if(run->outcome.ticks_per_cycle, tick_of(&run->outcome, cycle));
}

static const struct column cycle_columns[] = {
    {"cycle", NUMBERS},     {"node", NUMBERS},       {"event", TEXTS},
    {"name", TEXTS},        {"port", NUMBERS},       {"from_port", NUMBERS},
    {"tokens_in", NUMBERS}, {"tokens_out", NUMBERS}, {"invocation", NUMBERS},
    {"frame", NUMBERS},     {"edge", TEXTS},         {"detail", TEXTS},
    {"tick", NUMBERS},
};

static void list_event(struct row_sink *rows, const struct fabric_run *run,
                       const struct cycle_event *event)
{
    const struct design *design = &run->mapped->design;
    const struct element *element =
        event->element == NO_INDEX ? NULL : &design->elements[event->element];
    bool is_for_memory = event->kind == NODE_STALL_IN && event->lane == MEMORY_LANE;
    bool has_port = event->kind >= NODE_STALL_IN && event->kind <= ROUTE_USE && !is_for_memory;
    bool has_tokens = event->kind == NODE_FIRE && !(run->outcome.lacks & LACKS_TOKENS);
    const struct channel *channel =
        element && has_port
            ? design_channel_at(design, element, event->kind == NODE_STALL_IN ? INPUTS : OUTPUTS,
                                event->lane)
            : NULL;
    const struct cell cells[COUNT_OF(cycle_columns)] = {
        count_cell(event->cycle),
        count_cell_if(element, element ? element->id : 0),
        text_cell(cycle_kind_names[event->kind]),
        text_cell(element ? element->name : NULL),
        count_cell_if(has_port, event->lane),
        count_cell_if(event->kind == ROUTE_USE, event->arg0),
        count_cell_if(has_tokens, event->arg0),
        count_cell_if(has_tokens, event->arg1),
        count_cell(run->number),
        count_cell_if(run->has_frame, run->frame),
        text_cell(channel ? channel->edges : NULL),
        text_cell(is_for_memory                 ? "memory"
                  : event->kind == DEVICE_ERROR ? run->outcome.message
                                                : NULL),
        tick_cell(run, event->cycle),
    };
    give_row(rows, cells);
}

static void list_cycles(struct dumping *dumping)
{
    const struct fabric_survey *survey = &dumping->input->fabric;
    for (size_t i = 0; i < survey->run_count && !dumping->rows.is_sated; i++) {
        struct cycle_reader reader;
        cycle_reader_open(&reader, survey->recording, survey->runs[i], &dumping->filter);
        while (!dumping->rows.is_sated && cycle_reader_next(&reader))
            for (size_t k = 0; k < reader.count; k++)
                list_event(&dumping->rows, survey->runs[i], &reader.events[k]);
        cycle_reader_close(&reader);
    }
}

static const struct column node_columns[] = {
    {"node", NUMBERS},          {"name", TEXTS},        {"kind", TEXTS},
    {"active", NUMBERS},        {"stall_in", NUMBERS},  {"stall_out", NUMBERS},
    {"idle", NUMBERS},          {"tokens_in", NUMBERS}, {"tokens_out", NUMBERS},
    {"config_writes", NUMBERS}, {"utilization", REALS}, {"interval", REALS},
    {"stall_memory", NUMBERS},  {"occupancy", REALS},   {"peak_occupancy", NUMBERS},
    {"depth", NUMBERS},         {"latency", NUMBERS},   {"row", NUMBERS},
    {"column", NUMBERS},        {"operation", TEXTS},   {"kernel", TEXTS},
    {"needed_depth", NUMBERS},
};

static struct cell element_cell(const struct mapped *mapped, uint32_t element,
                                enum count_field field)
{
    return count_cell_if(knows_element(mapped, element, field),
                         mapped->sum.elements[element].of[field]);
}

static void list_node(struct row_sink *rows, const struct mapped *mapped, uint32_t e,
                      const struct bottleneck *bottleneck)
{
    const struct flow *flow = flow_of(mapped);
    const struct occupancy *held = flow ? flow->occupancies[e] : NULL;
    double interval = firing_interval(mapped, e);
    const struct element *element = &mapped->design.elements[e];
    const struct counts *counts = &mapped->sum.elements[e];
    const struct cell cells[COUNT_OF(node_columns)] = {
        count_cell(element->id),
        text_cell(element->name),
        text_cell(element_kind_names[element->kind]),
        element_cell(mapped, e, COUNT_ACTIVE),
        element_cell(mapped, e, COUNT_STALL_IN),
        element_cell(mapped, e, COUNT_STALL_OUT),
        count_cell_if(knows_element(mapped, e, COUNT_STALL_IN), idle_cycles(&mapped->sum, counts)),
        element_cell(mapped, e, COUNT_TOKENS_IN),
        element_cell(mapped, e, COUNT_TOKENS_OUT),
        element_cell(mapped, e, COUNT_CONFIG_WRITES),
        real_cell(utilization_of(&mapped->sum, counts)),
        real_cell_if(interval > 0, interval),
        element_cell(mapped, e, COUNT_MEMORY_STALLS),
        held ? real_cell(held->sum / (double)mapped->sum.cycles)
             : real_cell_if(knows_element(mapped, e, COUNT_OCCUPANCY),
                            occupancy_of(&mapped->sum, counts)),
        held ? count_cell(whole_tokens(held->peak)) : element_cell(mapped, e, COUNT_PEAK_OCCUPANCY),
        index_cell(element->depth),
        index_cell(element->latency),
        index_cell(element->row),
        index_cell(element->column),
        text_cell(element->operation),
        text_cell(mapped->design.kernel),
        bottleneck->element == e && bottleneck->depth
            ? count_cell(bottleneck->depth)
            : count_cell_if(held, held ? whole_tokens(held->needed) : 0),
    };
    give_row(rows, cells);
}

static void list_nodes(struct row_sink *rows, const struct mapped *mapped, const bool is_kept[])
{
    struct bottleneck bottleneck = bottleneck_find(mapped);
    for (uint32_t e = 0; e < mapped->design.count.elements; e++)
        if (is_kept[e])
            list_node(rows, mapped, e, &bottleneck);
    bottleneck_free(&bottleneck);
}

static const struct column channel_columns[] = {
    {"channel", NUMBERS}, {"name", TEXTS},       {"transfers", NUMBERS}, {"stalled", NUMBERS},
    {"starved", NUMBERS}, {"interval", REALS},   {"from", NUMBERS},      {"to", NUMBERS},
    {"edge", TEXTS},      {"kernel", TEXTS},     {"from_port", NUMBERS}, {"to_port", NUMBERS},
    {"feeder", NUMBERS},  {"capacity", NUMBERS}, {"width", NUMBERS},     {"clock", TEXTS},
};

static struct cell channel_cell(const struct mapped *mapped, uint32_t channel,
                                enum count_field field)
{
    return count_cell_if(knows_channel(mapped, channel, field),
                         mapped->sum.channels[channel].of[field]);
}

static void list_channel(struct row_sink *rows, const struct mapped *mapped, uint32_t c)
{
    const struct design *design = &mapped->design;
    const struct channel *channel = &design->channels[c];
    double interval = interval_of(&mapped->sum.channels[c]);
    const struct cell cells[COUNT_OF(channel_columns)] = {
        count_cell(c),
        text_cell(channel->name),
        channel_cell(mapped, c, COUNT_ACTIVE),
        channel_cell(mapped, c, COUNT_STALL_OUT),
        channel_cell(mapped, c, COUNT_STALL_IN),
        real_cell_if(interval > 0, interval),
        index_cell(channel->from == NO_INDEX ? NO_INDEX : design->elements[channel->from].id),
        index_cell(channel->to == NO_INDEX ? NO_INDEX : design->elements[channel->to].id),
        text_cell(channel->edges),
        text_cell(design->kernel),
        count_cell_if(channel->from != NO_INDEX, channel->from_port),
        count_cell_if(channel->to != NO_INDEX, channel->to_port),
        index_cell(channel->feeder),
        index_cell(channel->capacity),
        count_cell_if(channel->width, channel->width),
        text_cell(design->clock_count ? design->clocks[channel->clock] : NULL),
    };
    give_row(rows, cells);
}

/* For each element, and then for each channel, which is shown if the node at either end is. */
static bool *choose_parts(const struct filter *filter, const struct design *design)
{
    uint32_t count = design->count.elements;
    bool *is_kept = xcalloc((size_t)count + design->count.channels, sizeof *is_kept);
    filter_choose_elements(filter, design, is_kept, &(struct error){0});
    for (uint32_t c = 0; c < design->count.channels; c++) {
        uint32_t from = design->channels[c].from, to = design->channels[c].to;
        is_kept[count + c] = !*filter->nodes || (from != NO_INDEX && is_kept[from]) ||
                             (to != NO_INDEX && is_kept[to]);
    }
    return is_kept;
}

static void list_parts(struct dumping *dumping)
{
    const struct fabric_survey *survey = &dumping->input->fabric;
    for (size_t i = 0; i < survey->mapped_count; i++) {
        const struct mapped *mapped = survey->mapped[i];
        const struct design_sizes *count = &mapped->design.count;
        bool *is_kept = choose_parts(&dumping->filter, &mapped->design);
        if (mapped->run_count && dumping->dump == &nodes_dump)
            list_nodes(&dumping->rows, mapped, is_kept);
        for (uint32_t c = 0;
             mapped->run_count && dumping->dump == &channels_dump && c < count->channels; c++)
            if (is_kept[count->elements + c])
                list_channel(&dumping->rows, mapped, c);
        free(is_kept);
    }
}

static const struct column token_columns[] = {{"cycle", NUMBERS},      {"channel", NUMBERS},
                                              {"name", TEXTS},         {"value", TEXTS},
                                              {"invocation", NUMBERS}, {"tick", NUMBERS}},
                           violation_columns[] = {{"cycle", NUMBERS},      {"channel", NUMBERS},
                                                  {"name", TEXTS},         {"violation", TEXTS},
                                                  {"invocation", NUMBERS}, {"tick", NUMBERS}};

static void list_on_channel(struct dumping *dumping, const struct fabric_run *run,
                            const bool is_kept[], uint64_t cycle, uint32_t channel,
                            const char *what)
{
    const struct design *design = &run->mapped->design;
    if (is_kept[design->count.elements + channel] && filter_keeps_cycle(&dumping->filter, cycle))
        give_row(&dumping->rows,
                 (struct cell[]){count_cell(cycle), count_cell(channel),
                                 text_cell(design->channels[channel].name), text_cell(what),
                                 count_cell(run->number), tick_cell(run, cycle)});
}

/* In hexadecimal, since a value may have more digits than a spreadsheet or JavaScript keeps. */
static void list_tokens(struct dumping *dumping)
{
    const struct fabric_survey *survey = &dumping->input->fabric;
    bool has_any = false;
    for (size_t i = 0; i < survey->run_count; i++) {
        bool *is_kept = choose_parts(&dumping->filter, &survey->runs[i]->mapped->design);
        struct token_reader reader;
        has_any |= survey->runs[i]->token_chunk_count > 0;
        token_reader_open(&reader, survey->recording, survey->runs[i]);
        for (struct token token; !dumping->rows.is_sated && token_reader_next(&reader, &token) &&
                                 token.cycle <= dumping->filter.last;) {
            char value[20];
            snprintf(value, sizeof value, "0x%" PRIx64, token.value);
            list_on_channel(dumping, survey->runs[i], is_kept, token.cycle, token.channel, value);
        }
        token_reader_close(&reader);
        free(is_kept);
    }
    if (!has_any)
        messages_add(&dumping->input->gaps,
                     "the tokens' values, which come from waveforms and `weft sim --tokens`");
}

static void list_violations(struct dumping *dumping)
{
    const struct fabric_survey *survey = &dumping->input->fabric;
    for (size_t i = 0; i < survey->run_count; i++) {
        const struct run_outcome *outcome = &survey->runs[i]->outcome;
        bool *is_kept = choose_parts(&dumping->filter, &survey->runs[i]->mapped->design);
        for (size_t k = 0; k < outcome->violations_listed; k++)
            list_on_channel(dumping, survey->runs[i], is_kept, outcome->violations[k].cycle,
                            outcome->violations[k].channel,
                            violation_names[outcome->violations[k].kind]);
        free(is_kept);
    }
}

static const struct column invocation_columns[] = {
    {"invocation", NUMBERS}, {"frame", NUMBERS},         {"run", NUMBERS},       {"kernel", TEXTS},
    {"cycles", NUMBERS},     {"config_cycles", NUMBERS}, {"events", NUMBERS},    {"ending", TEXTS},
    {"message", TEXTS},      {"first_tick", NUMBERS},    {"last_tick", NUMBERS},
};

static void list_invocations(struct dumping *dumping)
{
    const struct fabric_survey *survey = &dumping->input->fabric;
    for (size_t i = 0; i < survey->run_count; i++) {
        const struct fabric_run *run = survey->runs[i];
        const struct cell cells[COUNT_OF(invocation_columns)] = {
            count_cell(run->number),
            count_cell_if(run->has_frame, run->frame),
            count_cell_if(run->has_frame, run->start.run),
            text_cell(run->mapped->design.kernel),
            count_cell(total_cycles(&run->start, run->cycles)),
            count_cell(run->start.config_cycles),
            count_cell(run->event_count),
            text_cell(run_ending_names[run->outcome.ending]),
            text_cell(run->outcome.message),
            tick_cell(run, 0),
            tick_cell(run, run->cycles - (run->cycles > 0)),
        };
        give_row(&dumping->rows, cells);
    }
}

const struct dump cycles_dump = {"cycles", COLUMNS(cycle_columns), .list_rest = list_cycles,
                                 .layer = LAYER_FABRIC};
const struct dump nodes_dump = {"nodes", COLUMNS(node_columns), .list_rest = list_parts,
                                .layer = LAYER_FABRIC};
const struct dump channels_dump = {"channels", COLUMNS(channel_columns), .list_rest = list_parts,
                                   .layer = LAYER_FABRIC};
const struct dump invocations_dump = {"invocations", COLUMNS(invocation_columns),
                                      .list_rest = list_invocations, .layer = LAYER_FABRIC};
const struct dump tokens_dump = {"tokens", COLUMNS(token_columns), .list_rest = list_tokens,
                                 .layer = LAYER_FABRIC};
const struct dump violations_dump = {"violations", COLUMNS(violation_columns),
                                     .list_rest = list_violations, .layer = LAYER_FABRIC};
