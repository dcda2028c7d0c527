#include "sim/simulate.h"

#include "sim/layout.h"
#include "sim/standstill.h"

#include <inttypes.h>

/* A word for a unit's operation, for each value in it, and for a port's address; for a switch, one
 * for each output in use. */
static uint32_t config_words_of(const struct simulation *simulation, const struct node *node,
                                const struct element *element)
{
    if (!node)
        return is_switch(element) ? element->channel_count[OUTPUTS] : 0;
    enum role role = node->operation->role;
    return 1 + node->operand_count - element->channel_count[INPUTS] +
           (role == ROLE_CARRY || role == ROLE_INIT) + node_is_counted(simulation->kernel, node) +
           (port_kind_of(node) < PORT_KINDS);
}

/* Without a writer, only counts the words. */
static bool configure(const struct simulation *simulation, struct trace_writer *writer,
                      uint64_t *count, struct error *error)
{
    const struct design *design = &simulation->mapping->design;
    uint32_t next_node = 0;
    *count = 0;
    for (uint32_t e = 0; e < design->count.elements; e++) {
        while (next_node < design->count.nodes && design->nodes[next_node].element != e)
            next_node++;
        const struct node *node =
            next_node < design->count.nodes ? &simulation->kernel->nodes[next_node] : NULL;
        for (uint32_t left = config_words_of(simulation, node, &design->elements[e]); left > 0;
             left--, ++*count)
            if (writer && !trace_list(writer,
                                      &(struct cycle_event){
                                          *count / simulation->mapping->mesh.words_per_cycle, e,
                                          (uint32_t)*count, .kind = CONFIG_WRITE},
                                      error))
                return false;
    }
    return true;
}

/* The node that fired last, as near as the block tells. */
static uint32_t latest_firing(const struct machine *machine, const struct cycle_block *block)
{
    for (size_t t = block->length; t-- > 0;)
        for (uint32_t u = 0; u < machine->unit_count; u++)
            if (activity_in(machine->units[u].states[t]) == ACTIVE)
                return u;
    return machine->unit_count ? 0 : NO_INDEX;
}

static void cut_short(struct simulation *simulation, struct machine *machine,
                      const struct cycle_block *block, struct run_outcome *outcome)
{
    bool is_at_limit = machine->cycle >= simulation->cycle_limit;
    outcome->ending = is_at_limit ? RUN_OVER_LIMIT : RUN_STOPPED;
    machine->culprit = latest_firing(machine, block);
    error_set(&simulation->why, "%s %" PRIu64 " cycles, while node \"%s\" was still firing",
              is_at_limit ? "reached the limit of" : "stopped after", machine->cycle,
              machine->culprit == NO_INDEX ? "" : machine->units[machine->culprit].node->name);
    if (machine->culprit != NO_INDEX)
        simulation->invocation->last_node =
            (unsigned)(machine->units[machine->culprit].node - simulation->kernel->nodes);
}

/* Until the outcome has an ending. The last cycle's states are left in the block. */
static bool run(struct simulation *simulation, struct machine *machine, struct trace_writer *writer,
                struct run_outcome *outcome, struct error *error)
{
    struct cycle_block *block = &writer->block;
    const struct invocation *invocation = simulation->invocation;
    for (;;) {
        enum progress progress = MOVING;
        while (progress == MOVING && block->length < block->capacity &&
               machine->cycle < simulation->cycle_limit)
            progress = machine_step(machine, block->length++, &simulation->why);
        if (progress == FAULTY)
            outcome->ending = RUN_FAULTED;
        else if (progress == STILL)
            judge_standstill(machine, outcome, &simulation->why);
        else if (!find_partial_deadlock(machine, outcome, &simulation->why) &&
                 (machine->cycle >= simulation->cycle_limit ||
                  (invocation->should_stop && invocation->should_stop(invocation->context))))
            cut_short(simulation, machine, block, outcome);
        if (outcome->ending != RUN_UNFINISHED)
            return true;
        if (!trace_flush(writer, error))
            return false;
    }
}

static bool close_trace(struct simulation *simulation, const struct machine *machine,
                        struct trace_writer *writer, struct run_outcome *outcome,
                        struct error *error)
{
    bool has_completed = outcome->ending == RUN_COMPLETED;
    struct cycle_event closing = {machine->cycle - 1, has_completed ? NO_INDEX : machine->culprit,
                                  has_completed ? 0 : (uint32_t)outcome->ending,
                                  .kind = has_completed ? INVOCATION_DONE : DEVICE_ERROR};
    outcome->message = has_completed ? "" : simulation->why.text;
    outcome->output_checksum = has_completed ? machine->checksum | 1 : 0;
    return trace_list(writer, &closing, error) && trace_end(writer, outcome, error);
}

bool simulate(struct simulation *simulation, struct error *error)
{
    struct run_start *start = &simulation->start;
    uint32_t per_cycle = simulation->mapping->mesh.words_per_cycle;
    configure(simulation, NULL, &start->config_words, error);
    start->config_cycles =
        start->config_words ? (start->config_words + per_cycle - 1) / per_cycle : 1;
    start->first_working_cycle = start->config_cycles;

    struct trace_writer writer;
    struct run_outcome outcome = {0};
    struct machine machine = {simulation->kernel, .invocation = simulation->invocation,
                              .cycle = start->config_cycles, .slide = simulation->slide};
    bool ok =
        trace_begin(&writer, simulation->sink, &simulation->mapping->design, start, error) &&
        trace_list(&writer,
                   &(struct cycle_event){0, NO_INDEX, .kind = INVOCATION_START, .is_early = true},
                   error) &&
        configure(simulation, &writer, &start->config_words, error);
    if (ok && !machine_build(&machine, simulation->mapping, &writer.block, &simulation->why))
        outcome.ending = RUN_FAULTED;
    else if (ok)
        ok = run(simulation, &machine, &writer, &outcome, error);
    ok = ok && close_trace(simulation, &machine, &writer, &outcome, error);
    simulation->ending = (enum run_ending)outcome.ending;
    simulation->cycles = writer.statistics.cycles;
    simulation->event_count = statistics_event_count(&writer.statistics);
    trace_writer_free(&writer);
    holdings_free(&machine.holdings);
    return ok;
}
