/* The statistics of LOOM's gem5 device, for an invocation that ran on weft's. Both files list the
 * same figures, under somewhat different names. */
#include "base/app/alloc.h"
#include "base/app/visible.h"
#include "base/text/text.h"
#include "fabric/read/outcome.h"
#include "formats/json.h"
#include "formats/loom/loom.h"
#include "formats/loom/stat.h"

#include <inttypes.h>
#include <stdlib.h>

/* Where a figure goes in the JSON. */
enum group {
    TOTALS,
    CONFIG_LOAD,
    STATIC_USE,
    DYNAMIC_USE,
};

struct figure {
    const char *key, *json_key; /* NULL where that file lacks it */
    enum group group;
    struct short_text value;
};

struct summing {
    const struct fabric_run *run;
    struct statistics statistics;
    struct allocations allocations;
    uint64_t working_cycles;
};

static uint64_t fact(struct summing *work, const char *key)
{
    uint64_t value = 0;
    parse_count(stat_value(work->run->outcome.facts, key, &work->allocations), &value);
    return value;
}

bool loom_has_gem5_statistics(const struct fabric_run *run)
{
    return !*run->start.source && *run->outcome.facts;
}

static struct short_text ratio(uint64_t part, uint64_t whole)
{
    struct short_text text;
    snprintf(text.text, sizeof text.text, "%g", whole ? (double)part / (double)whole : 0);
    return text;
}

#define BOTH(key, group, value)                                                                    \
    {                                                                                              \
        key, key, group, value                                                                     \
    }
#define FACT(key, group)                                                                           \
    {                                                                                              \
        key, key, group, id_text(fact(work, key))                                                  \
    }

/* In the order of the .stat. */
static struct figure *list_figures(struct summing *work, size_t *count)
{
    const struct run_start *start = &work->run->start;
    const struct design *design = &work->run->mapped->design;
    uint64_t units = 0, configured = 0, first_active = UINT64_MAX, cycles = work->working_cycles;
    uint64_t sites = (uint64_t)(design->rows - 2) * (design->columns - 2),
             active = fact(work, "fabric_active_cycles");
    for (uint32_t e = 0; e < design->count.elements; e++) {
        const uint64_t *of = work->statistics.elements[e].of;
        units += design->elements[e].kind == ELEMENT_UNIT;
        configured += of[COUNT_CONFIG_WRITES] > 0;
        first_active = of[COUNT_RUNS] ? min_u64(first_active, of[COUNT_FIRST]) : first_active;
    }
    const struct short_text zero = {"0"}, config_cycles = id_text(start->config_cycles);
    const struct figure figures[] = {
        BOTH("total_cycles", TOTALS, id_text(work->run->cycles)),
        BOTH("kernel_cycles", TOTALS, id_text(cycles)),
        FACT("device_elapsed_ticks", TOTALS),
        FACT("memory_io_ticks", TOTALS),
        {"config_cycles", "cycles", CONFIG_LOAD, config_cycles},
        {"total_config_writes", "word_count", CONFIG_LOAD, id_text(start->config_words)},
        {NULL, "byte_count", CONFIG_LOAD, id_text(4 * start->config_words)},
        {NULL, "words_per_cycle", CONFIG_LOAD, id_text(fact(work, "config_words_per_cycle"))},
        {NULL, "start_cycle", CONFIG_LOAD, zero},
        {NULL, "end_cycle", CONFIG_LOAD, config_cycles},
        {"config_dma_request_count", "dma_request_count", CONFIG_LOAD,
         id_text(fact(work, "config_dma_request_count"))},
        {"config_dma_read_bytes", "dma_read_bytes", CONFIG_LOAD,
         id_text(fact(work, "config_dma_read_bytes"))},
        {NULL, "dma_start_tick", CONFIG_LOAD, id_text(fact(work, "config_dma_start_tick"))},
        {NULL, "dma_end_tick", CONFIG_LOAD, id_text(fact(work, "config_dma_end_tick"))},
        {"config_dma_elapsed_ticks", "dma_elapsed_ticks", CONFIG_LOAD,
         id_text(fact(work, "config_dma_elapsed_ticks"))},
        {NULL, "kernel_launch_cycle", CONFIG_LOAD, config_cycles},
        {NULL, "kernel_first_active_cycle", CONFIG_LOAD,
         id_text(first_active == UINT64_MAX ? 0 : first_active)},
        BOTH("config_exec_overlap_cycles", CONFIG_LOAD, zero),
        BOTH("config_exec_exposed_cycles", CONFIG_LOAD, config_cycles),
        BOTH("config_overlap_efficiency", CONFIG_LOAD, zero),
        FACT("load_request_count", TOTALS),
        FACT("store_request_count", TOTALS),
        FACT("load_bytes", TOTALS),
        FACT("store_bytes", TOTALS),
        {NULL, "total_modules", STATIC_USE, id_text(design->count.elements)},
        {NULL, "configured_modules", STATIC_USE, id_text(configured)},
        {NULL, "total_function_units", STATIC_USE, id_text(sites)},
        BOTH("mapped_function_units", STATIC_USE, id_text(units)),
        {NULL, "total_spatial_pes", STATIC_USE, id_text(sites)},
        BOTH("used_spatial_pes", STATIC_USE, id_text(units)),
        {NULL, "total_temporal_pes", STATIC_USE, zero},
        BOTH("used_temporal_pes", STATIC_USE, zero),
        BOTH("configured_module_ratio", STATIC_USE, ratio(configured, design->count.elements)),
        BOTH("mapped_function_unit_ratio", STATIC_USE, ratio(units, sites)),
        BOTH("used_spatial_pe_ratio", STATIC_USE, ratio(units, sites)),
        BOTH("used_temporal_pe_ratio", STATIC_USE, zero),
        {NULL, "kernel_cycles", DYNAMIC_USE, id_text(cycles)},
        {NULL, "active_cycles", DYNAMIC_USE, id_text(active)},
        {NULL, "idle_cycles", DYNAMIC_USE, id_text(cycles - active)},
        FACT("fabric_active_cycles", DYNAMIC_USE),
        BOTH("active_cycle_ratio", DYNAMIC_USE, ratio(active, cycles)),
        BOTH("fabric_active_ratio", DYNAMIC_USE, ratio(active, cycles)),
        FACT("need_mem_issue_cycles", DYNAMIC_USE),
        BOTH("mem_issue_ratio", DYNAMIC_USE, ratio(fact(work, "need_mem_issue_cycles"), cycles)),
        FACT("wait_mem_resp_cycles", DYNAMIC_USE),
        BOTH("mem_wait_ratio", DYNAMIC_USE, ratio(fact(work, "wait_mem_resp_cycles"), cycles)),
        {NULL, "budget_boundary_count", DYNAMIC_USE, zero},
        {NULL, "deadlock_boundary_count", DYNAMIC_USE,
         id_text(work->run->outcome.ending == RUN_DEADLOCKED)},
        FACT("max_inflight_memory_requests", DYNAMIC_USE),
    };
    *count = COUNT_OF(figures);
    return memcpy(xcalloc(*count, sizeof *figures), figures, sizeof figures);
}

/* Of the words in the order of their elements, the cycle after the first `words`. */
static uint64_t cycle_after(struct summing *work, uint64_t words)
{
    uint64_t per_cycle = max_u64(fact(work, "config_words_per_cycle"), 1);
    return (words + per_cycle - 1) / per_cycle;
}

static void begin_row(const struct element *element)
{
    json_begin_object(NULL);
    json_count("hw_node_id", element->id);
    json_text("name", element->name);
    json_text("kind", element->kind == ELEMENT_SWITCH ? "spatial_switch"
                                                      : element_kind_names[element->kind]);
}

static void print_slices(struct summing *work)
{
    const struct design *design = work->statistics.design;
    json_begin_array("config_slices");
    for (uint64_t e = 0, offset = 0; e < design->count.elements; e++) {
        uint64_t words = work->statistics.elements[e].of[COUNT_CONFIG_WRITES];
        if (words == 0)
            continue;
        begin_row(&design->elements[e]);
        json_count("word_offset", offset);
        json_count("word_count", words);
        json_count("start_cycle", cycle_after(work, offset + 1) - 1);
        json_count("end_cycle", cycle_after(work, offset += words));
        json_end_object();
    }
    json_end_array();
}

/* "region: ARGUMENT ELEMENT_SIZE LOADS STORES FIRST_REQUEST LAST_ANSWER" */
static void print_regions(const char *facts)
{
    json_begin_array("memory_regions");
    for (uint64_t number = 0, of[6]; (facts = strstr(facts, "\nregion:")); number++) {
        char *end = (char *)facts + strlen("\nregion:");
        for (size_t i = 0; i < COUNT_OF(of); i++)
            of[i] = strtoull(end, &end, 10);
        facts = end;
        json_begin_object(NULL);
        json_count("region_id", number);
        json_count("slot", of[0]);
        json_count("load_request_count", of[2]);
        json_count("store_request_count", of[3]);
        json_count("load_bytes", of[2] * of[1]);
        json_count("store_bytes", of[3] * of[1]);
        json_flag("has_first_request_cycle", of[4]);
        json_count("first_request_cycle", of[4]);
        json_flag("has_last_completion_cycle", of[5]);
        json_count("last_completion_cycle", of[5]);
        json_end_object();
    }
    json_end_array();
}

static uint64_t transfers_at(const struct summing *work, const struct element *element,
                             enum side side)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < element->channel_count[side]; i++)
        count += work->statistics.channels[element->channels[side][i]].of[COUNT_ACTIVE];
    return count;
}

static void print_module(struct summing *work, const struct element *element, const uint64_t of[],
                         uint64_t ready_cycle)
{
    begin_row(element);
    json_text("component_name", loom_component_name(element, false));
    json_text("function_unit_name", element->kind == ELEMENT_UNIT ? element->name : "");
    json_flag("configured", of[COUNT_CONFIG_WRITES]);
    json_flag("statically_used", true);
    json_flag("dynamically_used", of[COUNT_RUNS]);
    json_flag("has_first_use_cycle", of[COUNT_RUNS]);
    json_number("dynamic_utilization", ratio(of[COUNT_ACTIVE], work->working_cycles).text);
    const struct {
        const char *key;
        uint64_t count;
    } counts[] = {{"config_ready_cycle", ready_cycle},
                  {"first_use_cycle", of[COUNT_FIRST]},
                  {"config_slack_cycles", range_size((struct range){ready_cycle, of[COUNT_FIRST]})},
                  {"active_cycles", of[COUNT_ACTIVE]},
                  {"stall_cycles_in", of[COUNT_STALL_IN]},
                  {"stall_cycles_out", of[COUNT_STALL_OUT]},
                  {"tokens_in", of[COUNT_TOKENS_IN]},
                  {"tokens_out", of[COUNT_TOKENS_OUT]},
                  {"logical_fire_count", is_wiring(element) ? 0 : of[COUNT_ACTIVE]},
                  {"input_capture_count", transfers_at(work, element, INPUTS)},
                  {"output_transfer_count", transfers_at(work, element, OUTPUTS)},
                  {"output_busy_cycles", of[COUNT_STALL_OUT]},
                  {"input_latched_cycles", of[COUNT_STALL_IN] - of[COUNT_MEMORY_STALLS]}};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        json_count(counts[i].key, counts[i].count);
    json_begin_object("counters");
    json_count("memory_stall_cycles", of[COUNT_MEMORY_STALLS]);
    json_end_object();
    json_end_object();
}

static void print_lists(struct summing *work)
{
    const struct design *design = work->statistics.design;
    print_slices(work);
    print_regions(work->run->outcome.facts);
    json_begin_array("modules");
    for (uint64_t e = 0, words = 0; e < design->count.elements; e++) {
        const uint64_t *of = work->statistics.elements[e].of;
        words += of[COUNT_CONFIG_WRITES];
        print_module(work, &design->elements[e], of,
                     of[COUNT_CONFIG_WRITES] ? cycle_after(work, words) : 0);
    }
    json_end_array();
}

void loom_write_gem5_statistics(struct recording *recording, const struct fabric_run *run,
                                FILE *stat, FILE *json)
{
    static const char *const groups[] = {NULL, "config_load", "static_utilization",
                                         "dynamic_utilization"};
    struct summing work = {
        run, .working_cycles = range_size((struct range){run->start.config_cycles, run->cycles})};
    size_t count;
    fabric_run_statistics(recording, run, &work.statistics, &work.allocations);
    struct figure *figures = list_figures(&work, &count);
    bool is_done = run->outcome.ending == RUN_COMPLETED;
    const char *termination =
                   is_done ? "invocation_done" : "deadlock", /* as LOOM calls any failure */
        *message = *run->outcome.message ? run->outcome.message : "<none>";

    fprintf(stat, "success: %s\ntermination: %s\n", is_done ? "true" : "false", termination);
    for (size_t i = 0; i < count; i++)
        if (figures[i].key)
            fprintf(stat, "%s: %s\n", figures[i].key, figures[i].value.text);
    fputs("error_message: ", stat);
    print_visible(stat, message);
    fputc('\n', stat);

    json_send_to(json);
    json_begin_object(NULL);
    json_flag("success", is_done);
    json_text("termination", termination);
    json_text("error_message", message);
    for (enum group group = TOTALS; group <= DYNAMIC_USE; group++) {
        if (group != TOTALS)
            json_begin_object(groups[group]);
        for (size_t i = 0; i < count; i++)
            if (figures[i].group == group)
                json_number(figures[i].json_key, figures[i].value.text);
        if (group != TOTALS)
            json_end_object();
    }
    print_lists(&work);
    json_end_object();
    free(figures);
    allocations_free(&work.allocations);
}
