#include "report/fabric.h"

#include "base/app/alloc.h"
#include "fabric/analysis/bottleneck.h"
#include "fabric/analysis/missing.h"
#include "formats/json.h"

#include <stdlib.h>

enum {
    MOST_DESIGNS = 64,
    MOST_INVOCATIONS = 20000,
    LEAST_PLAYBACKS = 64,
    MOST_PLAYBACKS = 256,
};

static void write_index(const char *key, uint32_t index)
{
    json_count_if(key, index != NO_INDEX, index);
}

static void write_element(const struct mapped *mapped, uint32_t e)
{
    const struct element *element = &mapped->design.elements[e];
    const struct counts *counts = &mapped->sum.elements[e];
    bool has_stalls = knows_element(mapped, e, COUNT_STALL_IN);
    json_begin_object(NULL);
    json_count("id", element->id);
    json_text("name", element->name);
    json_text("kind", element_kind_names[element->kind]);
    json_text("operation", element->operation ?: "");
    json_text("component", element->component ?: "");
    json_text("role", is_switch(element)              ? "switch"
                      : element->kind == ELEMENT_FIFO ? "fifo"
                                                      : "unit");
    write_index("row", element->row);
    write_index("column", element->column);
    json_count("active", counts->of[COUNT_ACTIVE]);
    json_count_if("stall_in", has_stalls, counts->of[COUNT_STALL_IN]);
    json_count_if("stall_out", has_stalls, counts->of[COUNT_STALL_OUT]);
    json_count_if("idle", has_stalls, idle_cycles(&mapped->sum, counts));
    json_real_if("utilization", true, utilization_of(&mapped->sum, counts));
    write_index("depth", element->depth);
    json_real_if("interval", firing_interval(mapped, e) > 0, firing_interval(mapped, e));
    json_end_object();
}

static void write_channel(const struct mapped *mapped, uint32_t c)
{
    const struct channel *channel = &mapped->design.channels[c];
    json_begin_object(NULL);
    json_text("name", channel->name);
    json_text("edges", channel->edges ?: "");
    write_index("from", channel->from);
    write_index("from_port", channel->from_port);
    write_index("to", channel->to);
    write_index("to_port", channel->to_port);
    json_count_if("transfers", knows_channel(mapped, c, COUNT_ACTIVE),
                  mapped->sum.channels[c].of[COUNT_ACTIVE]);
    json_end_object();
}

static void write_graph(const struct design *design)
{
    json_begin_array("nodes");
    for (uint32_t i = 0; i < design->count.nodes; i++) {
        json_begin_object(NULL);
        json_text("name", design->nodes[i].name);
        json_text("operation", design->nodes[i].operation);
        write_index("element", design->nodes[i].element);
        json_end_object();
    }
    json_end_array();
    json_begin_array("edges");
    for (uint32_t i = 0; i < design->count.edges; i++) {
        const struct graph_edge *edge = &design->edges[i];
        json_begin_object(NULL);
        json_count("from", edge->from);
        json_count("to", edge->to);
        json_begin_array("route");
        for (uint32_t step = 0; step < edge->step_count; step++)
            json_count(NULL, design->steps[edge->first_step + step]);
        json_end_array();
        json_end_object();
    }
    json_end_array();
}

static void write_design(const struct mapped *mapped)
{
    const struct design *design = &mapped->design;
    struct bottleneck bottleneck = bottleneck_find(mapped);
    json_begin_object(NULL);
    json_text("kernel", design->kernel);
    json_count("rows", design->rows);
    json_count("columns", design->columns);
    json_count("invocations", mapped->run_count);
    json_count("cycles", mapped->sum.cycles);
    json_text("bottleneck", bottleneck.text);
    json_text("advice", bottleneck.advice);
    write_index("bottleneck_element", bottleneck.element);
    bottleneck_free(&bottleneck);
    json_begin_array("buses");
    for (uint32_t b = 0; b < design->bus_count; b++) {
        json_begin_object(NULL);
        json_text("name", design->buses[b].name);
        json_text("kind", bus_kind_names[design->buses[b].kind]);
        json_end_object();
    }
    json_end_array();
    json_begin_array("elements");
    for (uint32_t e = 0; e < design->count.elements; e++)
        write_element(mapped, e);
    json_end_array();
    json_begin_array("channels");
    for (uint32_t c = 0; c < design->count.channels; c++)
        write_channel(mapped, c);
    json_end_array();
    write_graph(design);
    json_end_object();
}

static void write_outcome(const struct fabric_run *run)
{
    json_count("invocation", run->number);
    json_count_if("frame", run->has_frame, run->frame);
    json_count("cycles", run->cycles);
    json_count("total_cycles", total_cycles(&run->start, run->cycles));
    json_count("config_cycles", run->start.config_cycles);
    json_text("ending", run_ending_names[run->outcome.ending]);
    json_text("message", run->outcome.message);
    json_flag("has_stalls", !(run->outcome.lacks & LACKS_STALLS));
    json_begin_array("ring");
    for (size_t i = 0; i < run->outcome.ring_length; i++) {
        json_begin_object(NULL);
        json_count("channel", run->outcome.ring[i].channel);
        json_flag("is_full", run->outcome.ring[i].is_full);
        json_end_object();
    }
    json_end_array();
}

/* A design's place in the page, or NO_INDEX. */
static uint32_t place_of_design(const struct fabric_survey *survey, const struct mapped *mapped)
{
    uint32_t place = 0;
    for (size_t i = 0; survey->mapped[i] != mapped && place < MOST_DESIGNS; i++)
        place += survey->mapped[i]->run_count > 0;
    return place < MOST_DESIGNS ? place : NO_INDEX;
}

static int slowest_first(const void *left, const void *right, void *runs)
{
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    const struct fabric_run *const *of = runs;
    uint64_t first = total_cycles(&of[a]->start, of[a]->cycles),
             second = total_cycles(&of[b]->start, of[b]->cycles);
    return first != second ? (first < second) - (first > second) : (a > b) - (a < b);
}

/* More than the least only if each is then whole. */
static size_t count_playbacks(const struct fabric_survey *survey)
{
    size_t count = MOST_PLAYBACKS;
    for (size_t i = 0; i < survey->run_count; i++)
        count =
            min_u64(count, playback_budget(survey->runs[i]) / max_u64(survey->runs[i]->cycles, 1));
    return max_u64(count, LEAST_PLAYBACKS);
}

/* Those that went wrong come first, then each kernel's slowest, then the slowest of the rest. */
static size_t choose_playbacks(const struct fabric_survey *survey, bool is_played[])
{
    bool has_playback[MOST_DESIGNS] = {0};
    size_t count = 0, most = count_playbacks(survey),
           *order = xcalloc(survey->run_count, sizeof *order);
    for (size_t i = 0; i < survey->run_count; i++)
        order[i] = i;
    for (unsigned round = 0; round < 3; round++) {
        size_t limit = round ? most : most * 3 / 4;
        if (round == 1)
            qsort_r(order, survey->run_count, sizeof *order, slowest_first, survey->runs);
        for (size_t k = 0; k < survey->run_count && count < limit; k++) {
            const struct fabric_run *run = survey->runs[order[k]];
            uint32_t design = place_of_design(survey, run->mapped);
            if (is_played[order[k]] || design == NO_INDEX ||
                (round == 0 && run->outcome.ending == RUN_COMPLETED) ||
                (round == 1 && has_playback[design]))
                continue;
            is_played[order[k]] = true;
            has_playback[design] |= round > 0;
            count++;
        }
    }
    free(order);
    return count;
}

void fabric_write(const struct fabric_survey *survey, const struct filter *filter)
{
    json_begin_object("fabric");
    json_begin_array("designs");
    for (size_t i = 0; i < survey->mapped_count; i++)
        if (survey->mapped[i]->run_count && place_of_design(survey, survey->mapped[i]) != NO_INDEX)
            write_design(survey->mapped[i]);
    json_end_array();

    bool *is_played = xcalloc(survey->run_count, sizeof *is_played);
    size_t played = choose_playbacks(survey, is_played);
    json_begin_array("invocations");
    for (size_t i = 0; i < survey->run_count; i++) {
        const struct fabric_run *run = survey->runs[i];
        if (!is_played[i] &&
            (i >= MOST_INVOCATIONS || place_of_design(survey, run->mapped) == NO_INDEX))
            continue;
        json_begin_object(NULL);
        json_count("design", place_of_design(survey, run->mapped));
        write_outcome(run);
        if (is_played[i]) {
            playback_write(survey, run, filter, played);
            levels_write(survey, run, filter, played);
        }
        json_end_object();
    }
    json_end_array();
    json_end_object();
    free(is_played);
}
