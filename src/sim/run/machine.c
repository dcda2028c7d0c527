#include "sim/run/machine.h"

#include "base/random.h"
#include "base/range.h"

#include <inttypes.h>

#define INLINED __attribute__((always_inline)) static inline

static inline uint32_t take(struct queue *queue)
{
    return queue->values[queue->taken++ & queue->mask];
}

static inline void give(struct queue *queue, uint32_t token)
{
    queue->values[queue->given++ & queue->mask] = token;
}

/* Returns whether it has a token. */
static inline bool look_at(struct queue *queue)
{
    uint32_t held = queue->given - queue->taken;
    queue->had_room = held < queue->capacity;
    return held > 0;
}

static inline bool move(const struct mover *mover, size_t offset)
{
    struct queue *input = mover->input, *output = mover->first_output;
    const uint32_t count = mover->output_count;
    bool is_valid = look_at(input), is_ready = output->had_room;
    for (uint32_t i = 1; __builtin_expect(i < count, 0); i++)
        is_ready &= mover->outputs[i]->had_room;
    if (is_valid & is_ready) {
        uint32_t token = take(input);
        give(output, token);
        for (uint32_t i = 1; __builtin_expect(i < count, 0); i++)
            give(mover->outputs[i], token);
    }
    input->handshakes[offset] = (uint8_t)(is_valid * VALID | is_ready * READY);
    return is_valid & is_ready;
}

static bool reach_past_end(const struct machine *machine, const struct unit *unit, uint64_t index,
                           struct error *error)
{
    if (is_access(unit->node->operation))
        return binding_locate(unit->binding, unit->node, (uint32_t)index, false, &index, error);
    return machine->slide ? machine->slide(machine->invocation, unit->node->argument, error)
                          : fail(error, "more results than its buffer's %" PRIu64 " elements",
                                 unit->binding->length);
}

/* Memory is read and written as a request is made. Only the answer takes time. */
INLINED void transfer(struct machine *machine, const struct unit *unit, bool writes, uint64_t index,
                      uint32_t *token)
{
    struct binding *binding = unit->binding;
    const struct node *node = unit->node;
    if (writes)
        machine->checksum += random_next(&(uint64_t){
            (index * MAX_KERNEL_ARGUMENTS + node->argument) << 32 ^ index >> 26 ^ *token});
    if (machine->bus.request) {
        machine->bus.request(machine->bus.context, unit, index, writes ? token : NULL);
        return;
    }
    uint8_t *memory = binding->data + (index - binding->first) * node->datatype->size;
    binding->first_write = writes && !binding->first_write ? memory : binding->first_write;
    if (node->datatype->size == sizeof *token)
        memcpy(writes ? (void *)memory : token, writes ? (void *)token : memory, sizeof *token);
    else if (writes)
        datatype_store(node->datatype, memory, token, 1);
    else
        datatype_load(node->datatype, memory, token, 1);
}

INLINED bool access_memory(struct machine *machine, const struct unit *unit, bool writes,
                           uint64_t index, uint32_t *token, struct error *error)
{
    struct binding *binding = unit->binding;
    if (index - binding->first >= binding->length && !reach_past_end(machine, unit, index, error))
        return false;
    binding->reach = max_u64(binding->reach, index + 1);
    transfer(machine, unit, writes, index, token);
    return true;
}

/* Whether a store would leave memory as it is. What is behind a bus cannot be seen. */
static bool is_silent(const struct machine *machine, const struct unit *unit, uint64_t index,
                      uint32_t token)
{
    size_t size = unit->node->datatype->size;
    return !machine->bus.request && memcmp(unit->binding->data + index * size, &token, size) == 0;
}

__attribute__((noinline)) static bool access_with_checks(struct machine *machine,
                                                         const struct unit *unit, uint32_t address,
                                                         uint32_t *token, struct error *error)
{
    const struct node *node = unit->node;
    bool writes = unit->role == ROLE_STORE;
    uint64_t index;
    if (node->is_guarded && address == SKIPPED_ADDRESS)
        return true;
    if (!binding_locate(unit->binding, node, address, machine->invocation->is_made_up, &index,
                        error))
        return false;
    if (races_watch(&machine->races, node) &&
        !races_check(&machine->races, node, unit->fired, address,
                     writes && is_silent(machine, unit, index, *token), error))
        return false;
    transfer(machine, unit, writes, index, token);
    return true;
}

INLINED bool compute(struct machine *machine, const struct unit *unit, uint32_t in[], uint32_t *out,
                     struct error *error)
{
    const struct operation *operation = unit->node->operation;
    switch (unit->role) {
    case ROLE_COMPUTE:
        if (operation->divides && in[1] == 0) {
            if (!machine->invocation->is_made_up)
                return fail(error, "division by zero");
            in[1] = 1;
        }
        operation->compute(out, (const uint32_t *const[]){&in[0], &in[1], &in[2]}, 1);
        return true;
    case ROLE_INPUT:
        return access_memory(machine, unit, false, unit->fired, out, error);
    case ROLE_OUTPUT:
        return access_memory(machine, unit, true, unit->fired, &in[0], error);
    case ROLE_LOAD:
        return unit->is_plain ? access_memory(machine, unit, false, in[0], out, error)
                              : access_with_checks(machine, unit, in[0], out, error);
    case ROLE_STORE:
        *out = in[0];
        return unit->is_plain ? access_memory(machine, unit, true, in[0], &in[1], error)
                              : access_with_checks(machine, unit, in[0], &in[1], error);
    case ROLE_BRANCH:
        races_steer(&machine->races, unit->node, unit->fired, in[0] == 0,
                    unit->results[in[0] == 0].made);
        *out = in[1];
        return true;
    default:
        *out = unit->role == ROLE_INDEX   ? (uint32_t)unit->fired
               : unit->role == ROLE_MERGE ? in[in[0] ? 1 : 2]
                                          : in[unit->fired == 0];
        return true;
    }
}

/* Tokens arrive in order. Returns how many are still under way. */
static inline uint32_t take_arrivals(const struct result *result, uint64_t cycle)
{
    struct queue *queue = result->queue;
    uint32_t given = queue->given;
    while (given != result->made && result->arrivals[given & queue->mask] <= cycle)
        given++;
    queue->given = given;
    if (result->is_dropped)
        queue->taken = given;
    return result->made - given;
}

INLINED bool fire(struct machine *machine, struct unit *unit, unsigned needed, unsigned fed,
                  struct result *result, struct error *error)
{
    uint32_t in[MAX_OPERANDS], out = 0;
#pragma GCC unroll 3
    for (unsigned i = 0; i < MAX_OPERANDS; i++)
        in[i] = needed >> i & 1 ? take(unit->operands[i]) : unit->constants[i];
    if (!compute(machine, unit, in, &out, error)) {
        machine->culprit = (uint32_t)(unit - machine->units);
        return fail_at_node(error, unit->node);
    }
    uint32_t slot = result->made++ & result->queue->mask;
    result->queue->values[slot] = out;
    result->arrivals[slot] = machine->cycle + unit->latency +
                             (unit->jitter ? random_below(&machine->random, unit->jitter + 1) : 0);
    for (; fed; fed &= fed - 1)
        unit->constants[__builtin_ctz(fed)] = out;
    unit->fired++;
    return true;
}

/* An operand is ready when it is all that the unit may still lack. */
INLINED enum progress step_unit(struct machine *machine, struct unit *unit, unsigned routed,
                                unsigned fed, bool is_steered, size_t offset, struct error *error)
{
    uint32_t under_way = take_arrivals(&unit->results[0], machine->cycle);
    if (is_steered && unit->result_count > 1)
        under_way += take_arrivals(&unit->results[1], machine->cycle);
    struct result *result = &unit->results[is_steered ? next_result(unit) : 0];
    const unsigned needed = is_steered ? needed_operands(unit) : routed;
    const bool is_finished = unit->fired == unit->firing_limit;
    const bool is_able = !is_finished && has_room(result) && under_way < unit->outstanding;
    unsigned present = 0;
#pragma GCC unroll 3
    for (unsigned i = 0; i < MAX_OPERANDS; i++)
        present |= (routed >> i & 1 && look_at(unit->operands[i])) << i;
    const unsigned missing = (needed & ~present) | (under_way ? fed : 0);
#pragma GCC unroll 3
    for (unsigned i = 0; i < MAX_OPERANDS; i++)
        if (routed >> i & 1)
            unit->operands[i]->handshakes[offset] =
                (uint8_t)((present >> i & 1) * VALID |
                          (is_able & needed >> i & !(missing & ~(1U << i))) * READY);
    if (is_able && !missing) {
        unit->states[offset] =
            firing_state((needed & 1) + (needed >> 1 & 1) + (needed >> 2), !result->is_dropped);
        return fire(machine, unit, needed, fed, result, error) ? MOVING : FAULTY;
    }
    unit->states[offset] = present && missing && !is_finished
                               ? stall_state(STALLED_IN, (unsigned)__builtin_ctz(missing))
                           : under_way && unit->outstanding != UINT32_MAX
                               ? stall_state(STALLED_IN, MEMORY_LANE)
                               : IDLE;
    return under_way ? MOVING : STILL;
}

enum progress machine_step(struct machine *machine, size_t offset, struct error *error)
{
    unsigned progress = STILL;
    for (struct unit *unit = machine->units, *end = unit + machine->unit_count; unit < end;
         unit++) {
        switch (unit->shape) {
        case TAKES_NONE:
            progress |= step_unit(machine, unit, 0, 0, false, offset, error);
            break;
        case TAKES_ONE:
            progress |= step_unit(machine, unit, 1, 0, false, offset, error);
            break;
        case TAKES_TWO:
            progress |= step_unit(machine, unit, 3, 0, false, offset, error);
            break;
        case FEEDS_ITSELF:
            progress |= step_unit(machine, unit, unit->routed, unit->fed, false, offset, error);
            break;
        default:
            progress |= step_unit(machine, unit, unit->routed, 0, true, offset, error);
        }
    }
    for (const struct mover *mover = machine->movers, *end = mover + machine->mover_count;
         mover < end; mover++)
        progress |= move(mover, offset) * MOVING;
    machine->cycle++;
    return progress;
}

bool machine_answer(struct machine *machine, uint32_t unit, uint32_t number, struct cursor data)
{
    if (unit >= machine->unit_count)
        return false;
    const struct unit *port = &machine->units[unit];
    const struct result *result = port->results;
    struct queue *queue = result->queue;
    uint32_t slot = number & queue->mask;
    bool reads = port->role == ROLE_INPUT || port->role == ROLE_LOAD;
    if (number - queue->given >= result->made - queue->given ||
        result->arrivals[slot] < UNANSWERED || (reads && data.left != port->node->datatype->size))
        return false;
    if (reads)
        datatype_load(port->node->datatype, data.at, &queue->values[slot], 1);
    result->arrivals[slot] = machine->cycle;
    return true;
}
