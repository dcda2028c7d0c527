#include "sim/map/netlist.h"
#include "sim/run/machine.h"

#include <inttypes.h>

static void make_queue(struct machine *machine, struct queue *queue, uint32_t capacity)
{
    uint32_t size = 1;
    while (size < capacity)
        size *= 2;
    *queue = (struct queue){.capacity = capacity, .mask = size - 1};
    queue->values = size <= HOP_CAPACITY ? queue->own_values
                                         : allocate(&machine->allocations, size, sizeof(uint32_t));
}

static void add_movers(struct machine *machine)
{
    const struct design *design = machine->design;
    for (uint32_t c = design->count.channels; c-- > 0;) { /* they are numbered with the flow */
        const struct element *target = &design->elements[design->channels[c].to];
        if (!is_wiring(target))
            continue;
        struct mover *mover = &machine->movers[machine->mover_count++];
        *mover =
            (struct mover){&machine->queues[c], NULL, machine->outputs + machine->output_count, 0};
        for (uint32_t i = 0; i < target->channel_count[OUTPUTS]; i++) {
            uint32_t output = target->channels[OUTPUTS][i];
            if (!is_switch(target) || design->channels[output].feeder == c)
                mover->outputs[mover->output_count++] = &machine->queues[output];
        }
        mover->first_output = mover->outputs[0];
        machine->output_count += mover->output_count;
    }
}

static struct queue *queue_at(const struct machine *machine, uint32_t element, enum side side,
                              uint32_t port)
{
    const struct design *design = machine->design;
    const struct channel *channel =
        design_channel_at(design, &design->elements[element], side, port);
    return channel ? &machine->queues[channel - design->channels] : NULL;
}

static enum shape shape_of(const struct unit *unit)
{
    if (unit->fed)
        return FEEDS_ITSELF;
    if (unit->role >= ROLE_CARRY || unit->routed == 2 || unit->routed > 3)
        return ANY_SHAPE;
    return unit->routed == 3 ? TAKES_TWO : unit->routed ? TAKES_ONE : TAKES_NONE;
}

static void add_unit(struct machine *machine, const struct mesh *mesh, const struct node *node,
                     const uint32_t constants[], const struct cycle_block *block)
{
    uint32_t element = machine->unit_count++;
    struct unit *unit = &machine->units[element];
    enum port_kind port = port_kind_of(node);
    *unit = (struct unit){
        node,
        node->operation->role,
        .fed = fed_operands(mesh, node),
        .is_plain = !node->is_flat && !node->is_guarded && !machine->invocation->is_made_up &&
                    !races_watch(&machine->races, node),
        .result_count = operation_result_count(node->operation) ?: 1,
        .latency = port < PORT_KINDS && machine->bus.request ? UNANSWERED : latency_of(mesh, node),
        .jitter = port < PORT_KINDS ? mesh->ports[port].jitter : 0,
        .outstanding = port < PORT_KINDS ? mesh->ports[port].outstanding : UINT32_MAX,
        .firing_limit =
            node_is_counted(machine->kernel, node) ? machine->invocation->count : UINT64_MAX,
        .binding = &machine->invocation->bindings[node->argument],
        .states = block_states(block, element),
    };
    for (unsigned i = 0; i < node->operand_count; i++) {
        unit->operands[i] = queue_at(machine, element, INPUTS, i);
        const struct node *from = &machine->kernel->nodes[node->operands[i].node];
        bool is_fed = unit->fed >> i & 1;
        unit->constants[i] =
            is_fed ? first_token(from, constants) : constants[node->operands[i].node];
        unit->routed |= (unit->operands[i] != NULL) << i;
        if (is_fed && from->operation->role == ROLE_CARRY)
            unit->firing_limit = machine->invocation->count;
    }
    unit->shape = shape_of(unit);
    if (is_delay(node->operation))
        unit->constants[1] = first_token(node, constants);
    for (unsigned i = 0; i < unit->result_count; i++) {
        struct result *result = &unit->results[i];
        struct queue *routed = queue_at(machine, element, OUTPUTS, i);
        result->is_dropped = !routed;
        result->queue = routed ? routed : &machine->queues[machine->queue_count++];
        invariant(result->queue);
        if (result->is_dropped)
            make_queue(machine, result->queue, capacity_of(mesh, node));
        ALLOCATE(&machine->allocations, result->arrivals, result->queue->mask + 1);
    }
}

bool machine_build(struct machine *machine, const struct mapping *mapping,
                   const struct cycle_block *block, struct error *error)
{
    const struct kernel *kernel = machine->kernel;
    const struct design *design = machine->design = &mapping->design;
    uint32_t *constants;
    machine->random = mapping->mesh.seed;
    machine->culprit = NO_INDEX;
    ALLOCATE(&machine->allocations, constants, kernel->node_count);
    ALLOCATE(&machine->allocations, machine->units, kernel->node_count);
    ALLOCATE(&machine->allocations, machine->movers, design->count.channels);
    ALLOCATE(&machine->allocations, machine->queues,
             design->count.channels + MAX_RESULTS * kernel->node_count);
    machine->outputs = allocate(&machine->allocations, design->count.channels, sizeof(void *));
    if (!allocations_check(&machine->allocations, error))
        return false;
    if (!find_constants(kernel, machine->invocation, constants, error) ||
        !races_begin(&machine->races, kernel, design, machine->invocation, &machine->allocations,
                     error))
        return false;
    for (; machine->queue_count < design->count.channels; machine->queue_count++) {
        struct queue *queue = &machine->queues[machine->queue_count];
        make_queue(machine, queue, design->channels[machine->queue_count].capacity);
        queue->handshakes = block_handshakes(block, machine->queue_count);
    }
    add_movers(machine);
    for (const struct node *node = kernel->nodes; node < kernel->nodes + kernel->node_count;
         node++) {
        uint64_t count = machine->invocation->count;
        uint64_t length = machine->invocation->bindings[node->argument].length;
        if (node->operation->role == ROLE_INPUT && !machine->slide && count > length)
            return fail(error, "the count is %" PRIu64 ", but its buffer has %" PRIu64 " elements",
                        count, length) ||
                   fail_at_node(error, node);
        if (is_placed(&mapping->mesh, node))
            add_unit(machine, &mapping->mesh, node, constants, block);
    }
    return allocations_check(&machine->allocations, error);
}
