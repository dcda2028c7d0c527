#include "base/app/alloc.h"
#include "cli/info/info.h"
#include "fabric/analysis/bottleneck.h"
#include "fabric/analysis/missing.h"
#include "fabric/flow/flow.h"
#include "fabric/flow/measure.h"
#include "formats/json.h"
#include "tables/dump.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    DESIGNS_LISTED = 6,
    NODES_LISTED = 6,
    BUSES_LISTED = 6,
};

static uint64_t count_kind(const struct design *design, bool (*is_of_kind)(const struct element *))
{
    uint64_t count = 0;
    for (uint32_t e = 0; e < design->count.elements; e++)
        count += is_of_kind(&design->elements[e]);
    return count;
}

static uint64_t busy_cycles(const struct counts *counts)
{
    return counts->of[COUNT_ACTIVE] + counts->of[COUNT_STALL_IN] + counts->of[COUNT_STALL_OUT];
}

static struct cell share_cell(bool is_known, uint64_t part, uint64_t whole,
                              struct short_text *scratch)
{
    snprintf(scratch->text, sizeof scratch->text, "%.1f%%",
             whole ? 100 * (double)part / (double)whole : 0);
    return text_cell(is_known ? scratch->text : NULL);
}

static void print_node(struct table *table, const struct mapped *mapped, uint32_t e)
{
    const struct counts *counts = &mapped->sum.elements[e];
    uint64_t cycles = mapped->sum.cycles;
    bool has_stalls = knows_element(mapped, e, COUNT_STALL_IN);
    struct short_text rooms[5];
    snprintf(rooms[4].text, sizeof rooms[4].text, "%.2f", firing_interval(mapped, e));
    table_print_row(
        table, (struct cell[]){
                   share_cell(true, counts->of[COUNT_ACTIVE], cycles, &rooms[0]),
                   share_cell(has_stalls, counts->of[COUNT_STALL_IN], cycles, &rooms[1]),
                   share_cell(has_stalls, counts->of[COUNT_STALL_OUT], cycles, &rooms[2]),
                   share_cell(has_stalls, idle_cycles(&mapped->sum, counts), cycles, &rooms[3]),
                   text_cell(firing_interval(mapped, e) > 0 ? rooms[4].text : NULL),
                   text_cell(mapped->design.elements[e].name)});
}

static void print_busiest(const struct mapped *mapped)
{
    static const struct column columns[] = {{"active", NUMBERS},    {"stall in", NUMBERS},
                                            {"stall out", NUMBERS}, {"idle", NUMBERS},
                                            {"interval", NUMBERS},  {"least idle nodes", TEXTS}};
    const struct design *design = &mapped->design;
    struct table table = {FORMAT_TEXT, columns, COUNT_OF(columns), .indent = SUMMARY_INDENT};
    bool *is_shown = xcalloc(design->count.elements + 1, sizeof *is_shown);
    table_begin(&table);
    for (size_t row = 0; row < NODES_LISTED; row++) {
        uint32_t best = NO_INDEX;
        for (uint32_t e = 0; e < design->count.elements; e++)
            if (!is_shown[e] && !is_wiring(&design->elements[e]) &&
                (best == NO_INDEX ||
                 busy_cycles(&mapped->sum.elements[e]) > busy_cycles(&mapped->sum.elements[best])))
                best = e;
        if (best == NO_INDEX)
            break;
        is_shown[best] = true;
        print_node(&table, mapped, best);
    }
    table_end(&table);
    free(is_shown);
}

static void print_bus(const struct mapped *mapped, uint32_t index, const char *heading)
{
    const struct bus_link *bus = &mapped->design.buses[index];
    const struct bus_flow *use = &flow_of(mapped)->buses[index];
    double cycles = (double)mapped->sum.cycles;
    char unanswered[48] = "", latency[128] = "";
    if (use->unanswered)
        snprintf(unanswered, sizeof unanswered, ", %" PRIu64 " unanswered", use->unanswered);
    if (use->latencies.count)
        snprintf(latency, sizeof latency,
                 "; latency p50 %" PRIu64 ", p90 %" PRIu64 ", p99 %" PRIu64 " cycles",
                 quantiles_at(&use->latencies, 50), quantiles_at(&use->latencies, 90),
                 quantiles_at(&use->latencies, 99));
    print_line(heading, "%s (%s): %s%s; %.2f %s a cycle, %.1f%% of its peak", bus->name,
               protocol_names[bus->protocol], count_text(use->requests, request_noun(bus)).text,
               unanswered, (double)(bus->beat_bytes ? use->bytes : use->beats) / cycles,
               bus->beat_bytes ? "bytes" : "beats", 100 * share_of_peak(mapped, index));
    print_line("", "  %.1f outstanding, at most %" PRIu64 "%s", (double)use->open_cycles / cycles,
               use->peak_open, latency);
}

static void print_buses(const struct mapped *mapped)
{
    const struct flow *flow = flow_of(mapped);
    size_t count = 0;
    for (uint32_t b = 0; flow && b < flow->bus_count; b++)
        if (flow->buses[b].requests && count++ < BUSES_LISTED)
            print_bus(mapped, b, count == 1 ? "Buses" : "");
    if (count > BUSES_LISTED)
        print_line("", "and %zu more; `weft dump buses` lists them", count - BUSES_LISTED);
}

static void print_mapped(const struct mapped *mapped, bool is_alone)
{
    const struct design *design = &mapped->design;
    char mesh[48] = "", wiring[64], configuring[64] = "";
    if (design->rows > 2)
        snprintf(mesh, sizeof mesh, " of a %" PRIu32 " x %" PRIu32 " mesh", design->rows - 2,
                 design->columns - 2);
    if (count_kind(design, is_wiring))
        snprintf(wiring, sizeof wiring, ", %" PRIu64 " of them switches and FIFOs",
                 count_kind(design, is_wiring));
    else
        snprintf(wiring, sizeof wiring, " and %.40s",
                 count_text(design->count.channels, "channel").text);
    if (mapped->config_cycles)
        snprintf(configuring, sizeof configuring, ", %" PRIu64 " of them to configure",
                 mapped->config_cycles);
    print_line("Fabric", "%s, on %s%s%s", design->kernel,
               count_text(design->count.elements, "node").text, mesh, wiring);
    if (design->rows == 0 && *design->settings)
        print_line("", "sampled with %s", design->settings);
    print_line("", "%s in %s%s; %s", count_text(mapped->total_cycles, "cycle").text,
               count_text(mapped->run_count, "invocation").text, configuring,
               count_text(statistics_event_count(&mapped->sum), "event").text);
    if (design->clock_count)
        print_line("", "cycles are those of the quickest clock, %s", design->clocks[0]);
    if (is_alone)
        print_busiest(mapped);
    print_buses(mapped);
    struct bottleneck bottleneck = bottleneck_find(mapped);
    print_line("Bottleneck", "%s", bottleneck.text);
    if (*bottleneck.advice)
        print_line("", "%s", bottleneck.advice);
    bottleneck_free(&bottleneck);
}

void info_print_fabric_text(const struct fabric_survey *survey)
{
    size_t count = 0;
    if (survey->window.start > 0 || survey->window.end < UINT64_MAX)
        print_line("Window", "only the cycles %s", window_text(survey->window).text);
    for (size_t i = 0; i < survey->mapped_count; i++)
        if (survey->mapped[i]->run_count && count++ < DESIGNS_LISTED)
            print_mapped(survey->mapped[i], survey->mapped_count == 1);
    if (count > DESIGNS_LISTED)
        print_line("", "and %zu more kernels", count - DESIGNS_LISTED);
}

static void print_bottleneck_json(const struct mapped *mapped)
{
    struct bottleneck bottleneck = bottleneck_find(mapped);
    json_begin_object("bottleneck");
    json_text("cause", cause_names[bottleneck.cause]);
    json_text("node", bottleneck.element == NO_INDEX
                          ? NULL
                          : mapped->design.elements[bottleneck.element].name);
    json_real_if("interval", bottleneck.interval > 0, bottleneck.interval);
    json_count("lost_cycles", bottleneck.lost_cycles);
    json_real_if("speedup", bottleneck.speedup > 0, bottleneck.speedup);
    json_text("text", bottleneck.text);
    json_text("advice", *bottleneck.advice ? bottleneck.advice : NULL);
    json_end_object();
    bottleneck_free(&bottleneck);
}

static bool print_bus_json(const struct cell cells[], void *context)
{
    (void)context;
    json_begin_object(NULL);
    for (size_t i = 0; i < buses_dump.column_count; i++) {
        const char *key = buses_dump.columns[i].name;
        if (cells[i].kind == CELL_TEXT)
            json_text(key, cells[i].text);
        else if (cells[i].kind == CELL_REAL)
            json_real_if(key, true, cells[i].real);
        else
            json_count_if(key, cells[i].kind == CELL_COUNT, cells[i].count);
    }
    json_end_object();
    return true;
}

static void print_mapped_json(const struct mapped *mapped)
{
    json_begin_object(NULL);
    json_text("kernel", mapped->design.kernel);
    json_text("settings", *mapped->design.settings ? mapped->design.settings : NULL);
    json_count("nodes", mapped->design.count.elements);
    json_count("channels", mapped->design.count.channels);
    json_count("invocations", mapped->run_count);
    json_count("cycles", mapped->total_cycles);
    json_count("config_cycles", mapped->config_cycles);
    json_begin_object("events");
    for (size_t kind = 0; kind < CYCLE_KINDS; kind++)
        json_count(cycle_kind_names[kind], mapped->sum.events[kind]);
    json_end_object();
    print_bottleneck_json(mapped);
    json_begin_array("buses");
    list_buses_of(mapped, &(struct row_sink){.take = print_bus_json});
    json_end_array();
    json_end_object();
}

static void print_failure_json(const struct fabric_run *run)
{
    const struct design *design = &run->mapped->design;
    json_begin_object(NULL);
    json_count("invocation", run->number);
    json_count_if("frame", run->has_frame, run->frame);
    json_text("ending", run_ending_names[run->outcome.ending]);
    json_count("cycle", run->cycles - (run->cycles > 0));
    json_text("message", run->outcome.message);
    json_begin_array("ring");
    for (const struct wait *wait = run->outcome.ring;
         wait && wait < run->outcome.ring + run->outcome.ring_length; wait++) {
        const struct channel *channel = &design->channels[wait->channel];
        uint32_t waiter = wait->is_full ? channel->from : channel->to;
        json_begin_object(NULL);
        json_text("node", waiter == NO_INDEX ? NULL : design->elements[waiter].name);
        json_text("waits_for", wait->is_full ? "room" : "token");
        json_text("channel", channel->name);
        json_end_object();
    }
    json_end_array();
    json_end_object();
}

void info_print_fabric_json(const struct fabric_survey *survey)
{
    uint64_t cycles = 0, events = 0;
    json_begin_object("fabric");
    json_begin_array("kernels");
    for (size_t i = 0; i < survey->mapped_count; i++) {
        cycles += survey->mapped[i]->total_cycles;
        events += statistics_event_count(&survey->mapped[i]->sum);
        if (survey->mapped[i]->run_count)
            print_mapped_json(survey->mapped[i]);
    }
    json_end_array();
    json_count("invocations", survey->run_count);
    json_count("cycles", cycles);
    json_count("events", events);
    json_begin_array("failures");
    for (size_t i = 0; i < survey->run_count; i++)
        if (survey->runs[i]->outcome.ending != RUN_COMPLETED)
            print_failure_json(survey->runs[i]);
    json_end_array();
    json_end_object();
}
