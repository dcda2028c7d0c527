#include "sim/run/simulate.h"

#include "sim/map/layout.h"
#include "sim/run/deadlock.h"

#include <inttypes.h>

/* A word for a unit's operation, for each value in it, and for a port's address; for a switch, one
 * for each output in use. */
static uint32_t config_words_of(const struct simulation *simulation, const struct node *node,
                                const struct element *element)
{
    if (!node)
        return is_switch(element) ? element->channel_count[OUTPUTS] : 0;
    bool has_count =
        node_is_counted(simulation->kernel, node) || fed_operands(&simulation->mapping->mesh, node);
    return 1 + (is_delay(node->operation) ? 2 : node->operand_count) -
           element->channel_count[INPUTS] + has_count + (port_kind_of(node) < PORT_KINDS);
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

static void cut_short(struct simulation *simulation)
{
    struct machine *machine = &simulation->machine;
    bool is_at_limit = machine->cycle >= simulation->cycle_limit;
    simulation->outcome.ending = is_at_limit ? RUN_OVER_LIMIT : RUN_STOPPED;
    machine->culprit = latest_firing(machine, &simulation->writer.block);
    error_set(&simulation->why, "%s %" PRIu64 " cycles, while node \"%s\" was still firing",
              is_at_limit ? "reached the limit of" : "stopped after", machine->cycle,
              machine->culprit == NO_INDEX ? "" : machine->units[machine->culprit].node->name);
    if (machine->culprit != NO_INDEX)
        simulation->invocation->last_node =
            (unsigned)(machine->units[machine->culprit].node - simulation->kernel->nodes);
}

/* A place that was emptied in the latest cycle still has its token. */
static void keep_tokens(const struct machine *machine, struct trace_writer *writer)
{
    for (uint32_t c = 0; c < machine->design->count.channels; c++) {
        const struct queue *queue = &machine->queues[c];
        if (queue->handshakes[writer->block.length - 1] == TRANSFER)
            trace_add_token(writer, machine->cycle - 1, c,
                            queue->values[(queue->taken - 1) & queue->mask]);
    }
}

static void judge_progress(struct simulation *simulation, enum progress progress)
{
    struct machine *machine = &simulation->machine;
    const struct invocation *invocation = simulation->invocation;
    const struct cycle_block *block = &simulation->writer.block;
    bool is_at_limit = machine->cycle >= simulation->cycle_limit;
    if (progress == FAULTY)
        simulation->outcome.ending = RUN_FAULTED;
    else if (progress == STILL)
        diagnose_deadlock(machine, &simulation->outcome, &simulation->why);
    else if ((is_at_limit || block->length == block->capacity) &&
             !find_partial_deadlock(machine, &simulation->outcome, &simulation->why) &&
             (is_at_limit ||
              (invocation->should_stop && invocation->should_stop(invocation->context))))
        cut_short(simulation);
}

bool simulation_advance(struct simulation *simulation, uint64_t cycles, struct error *error)
{
    struct machine *machine = &simulation->machine;
    struct cycle_block *block = &simulation->writer.block;
    while (cycles > 0 && simulation->outcome.ending == RUN_UNFINISHED) {
        if (block->length == block->capacity && !trace_flush(&simulation->writer, error))
            return false;
        enum progress progress = MOVING;
        for (; progress == MOVING && cycles > 0 && block->length < block->capacity &&
               machine->cycle < simulation->cycle_limit;
             cycles--) {
            progress = machine_step(machine, block->length++, &simulation->why);
            if (simulation->keeps_tokens)
                keep_tokens(machine, &simulation->writer);
        }
        judge_progress(simulation, progress);
    }
    return true;
}

bool simulation_begin(struct simulation *simulation, struct error *error)
{
    struct run_start *start = &simulation->start;
    struct trace_writer *writer = &simulation->writer;
    uint32_t per_cycle = simulation->mapping->mesh.words_per_cycle;
    configure(simulation, NULL, &start->config_words, error);
    start->config_cycles =
        start->config_words ? (start->config_words + per_cycle - 1) / per_cycle : 1;
    start->first_working_cycle = start->config_cycles;
    simulation->machine = (struct machine){simulation->kernel, .invocation = simulation->invocation,
                                           .cycle = start->config_cycles,
                                           .slide = simulation->slide, .bus = simulation->bus};
    if (!trace_begin(writer, simulation->sink, &simulation->mapping->design, start, error) ||
        !trace_list(writer,
                    &(struct cycle_event){0, NO_INDEX, .kind = INVOCATION_START, .is_early = true},
                    error) ||
        !configure(simulation, writer, &start->config_words, error))
        return false;
    if (!machine_build(&simulation->machine, simulation->mapping, &writer->block, &simulation->why))
        simulation->outcome.ending = RUN_FAULTED;
    return true;
}

bool simulation_end(struct simulation *simulation, struct error *error)
{
    const struct machine *machine = &simulation->machine;
    struct trace_writer *writer = &simulation->writer;
    struct run_outcome *outcome = &simulation->outcome;
    bool has_completed = outcome->ending == RUN_COMPLETED;
    struct cycle_event closing = {machine->cycle - 1, has_completed ? NO_INDEX : machine->culprit,
                                  has_completed ? 0 : (uint32_t)outcome->ending,
                                  .kind = has_completed ? INVOCATION_DONE : DEVICE_ERROR};
    outcome->message = has_completed ? "" : simulation->why.text;
    outcome->gaps = simulation->assumed;
    outcome->output_checksum = has_completed ? machine->checksum | 1 : 0;
    bool is_written = trace_list(writer, &closing, error) && trace_end(writer, outcome, error);
    simulation->ending = (enum run_ending)outcome->ending;
    simulation->cycles = writer->statistics.cycles;
    simulation->event_count = statistics_event_count(&writer->statistics);
    return is_written;
}

void simulation_free(struct simulation *simulation)
{
    trace_writer_free(&simulation->writer);
    allocations_free(&simulation->machine.allocations);
}

bool simulate(struct simulation *simulation, struct error *error)
{
    simulation->outcome = NO_OUTCOME;
    bool ok = simulation_begin(simulation, error) &&
              simulation_advance(simulation, UINT64_MAX, error) &&
              simulation_end(simulation, error);
    simulation_free(simulation);
    return ok;
}
