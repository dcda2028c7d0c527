#include "sim/machine.h"

#include "base/random.h"
#include "base/range.h"

#include <inttypes.h>

static inline uint32_t take(struct queue *queue)
{
    return queue->values[queue->taken++ & queue->mask];
}

static inline bool move(const struct mover *mover, size_t offset)
{
    struct queue *input = mover->input, *output = mover->outputs[0];
    bool is_valid = has_token(input), is_ready = has_room(output);
    for (uint32_t i = 1; i < mover->output_count; i++)
        is_ready &= has_room(mover->outputs[i]);
    if (is_valid & is_ready) {
        uint32_t token = take(input);
        output->values[output->given++ & output->mask] = token;
        for (uint32_t i = 1; i < mover->output_count; i++) {
            output = mover->outputs[i];
            output->values[output->given++ & output->mask] = token;
        }
    }
    input->handshakes[offset] = (uint8_t)(is_valid * VALID | is_ready * READY);
    return is_valid & is_ready;
}

/* Memory is read and written as a request is made. Only the answer takes time. */
static bool access_memory(struct machine *machine, const struct unit *unit, uint64_t index,
                          uint32_t *token, struct error *error)
{
    struct binding *binding = unit->binding;
    const struct node *node = unit->node;
    bool is_stream = unit->role == ROLE_INPUT || unit->role == ROLE_OUTPUT;
    if (index - binding->first >= binding->length) {
        if (!is_stream)
            return fail(error, "address %" PRId32 " is outside array \"%s\" of %" PRIu64 " elements",
                        (int32_t)index, node->array, binding->length);
        if (!machine->slide)
            return fail(error, "more results than its buffer's %" PRIu64 " elements", binding->length);
        if (!machine->slide(machine->invocation, node->argument, error))
            return false;
    }
    uint8_t *memory = binding->data + (index - binding->first) * node->datatype->size;
    bool writes = unit->role == ROLE_OUTPUT || unit->role == ROLE_STORE;
    binding->reach = max_u64(binding->reach, index + 1);
    binding->first_write = writes && !binding->first_write ? memory : binding->first_write;
    if (writes)
        machine->checksum += random_next(&(uint64_t){(index * MAX_ARGUMENTS + node->argument) << 32 ^ index >> 26 ^ *token});
    if (node->datatype->size == sizeof *token)
        memcpy(writes ? (void *)memory : token, writes ? (void *)token : memory, sizeof *token);
    else if (writes)
        datatype_store(node->datatype, memory, token, 1);
    else
        datatype_load(node->datatype, memory, token, 1);
    return true;
}

static inline bool compute(struct machine *machine, const struct unit *unit, uint32_t in[],
                           uint32_t *out, struct error *error)
{
    const struct operation *operation = unit->node->operation;
    switch (unit->role) {
    case ROLE_COMPUTE:
        if (operation->divides && in[1] == 0)
            return fail(error, "division by zero");
        operation->compute(out, (const uint32_t *const[]){&in[0], &in[1], &in[2]}, 1);
        return true;
    case ROLE_INPUT:
        return access_memory(machine, unit, unit->fired, out, error);
    case ROLE_OUTPUT:
        return access_memory(machine, unit, unit->fired, &in[0], error);
    case ROLE_LOAD:
        return access_memory(machine, unit, in[0], out, error);
    case ROLE_STORE:
        *out = in[0];
        return access_memory(machine, unit, in[0], &in[1], error);
    default:
        *out = unit->role == ROLE_INDEX    ? (uint32_t)unit->fired
               : unit->role == ROLE_BRANCH ? in[1]
               : unit->role == ROLE_MERGE  ? in[in[0] ? 1 : 2]
               : unit->fired               ? in[0]
                                           : unit->node->value;
        return true;
    }
}

static inline bool fire(struct machine *machine, struct unit *unit, unsigned needed,
                        const struct result *result, struct error *error)
{
    uint32_t in[MAX_OPERANDS], out = 0;
    for (unsigned i = 0; i < MAX_OPERANDS; i++)
        in[i] = needed >> i & 1 ? take(unit->operands[i]) : unit->constants[i];
    if (!compute(machine, unit, in, &out, error)) {
        machine->culprit = (uint32_t)(unit - machine->units);
        return fail_at_node(error, unit->node);
    }
    uint32_t slot = result->queue->given++ & result->queue->mask;
    result->queue->values[slot] = out;
    result->arrivals[slot] = machine->cycle + unit->latency +
                             (unit->jitter ? random_below(&machine->random, unit->jitter + 1) : 0);
    unit->fired++;
    return true;
}

/* An operand is ready when it is all that the unit may still lack. */
static inline bool step_unit(struct machine *machine, struct unit *unit, size_t offset,
                                      struct error *error)
{
    const struct result *result = &unit->results[next_result(unit)];
    uint32_t unanswered = unit->outstanding ? result->queue->given - result->queue->visible : 0;
    bool is_finished = unit->fired == unit->firing_limit;
    unsigned needed = is_finished ? 0 : needed_operands(unit), present = 0;
    bool is_able = !is_finished && has_room(result->queue) &&
                   (!unit->outstanding || unanswered < unit->outstanding);
    for (unsigned i = 0; i < MAX_OPERANDS; i++)
        present |= (unit->operands[i] && has_token(unit->operands[i])) << i;
    unsigned missing = needed & ~present;
    bool fires = is_able && !missing;
    bool has_failed = fires && !fire(machine, unit, needed, result, error);
    for (unsigned i = 0; i < MAX_OPERANDS; i++)
        if (unit->operands[i])
            unit->operands[i]->handshakes[offset] =
                (uint8_t)((present >> i & 1) * VALID |
                          (is_able && needed >> i & 1 && !(missing & ~(1U << i))) * READY);
    unit->states[offset] =
        fires ? firing_state((needed & 1) + (needed >> 1 & 1) + (needed >> 2), !result->is_dropped)
        : present && missing ? stall_state(STALLED_IN, (unsigned)__builtin_ctz(missing))
        : unanswered         ? stall_state(STALLED_IN, MEMORY_LANE)
                             : IDLE;
    return !has_failed;
}

/* Tokens arrive in order. Returns whether any were under way in the cycle that ends. */
static inline bool advance(const struct result *result, uint64_t next_cycle)
{
    struct queue *queue = result->queue;
    bool was_under_way = queue->visible != queue->given;
    if (result->is_dropped)
        queue->taken = queue->visible;
    while (queue->visible != queue->given &&
           result->arrivals[queue->visible & queue->mask] <= next_cycle)
        queue->visible++;
    queue->limit = queue->taken + queue->capacity;
    return was_under_way;
}

enum progress machine_step(struct machine *machine, size_t offset, struct error *error)
{
    bool has_moved = false, has_failed = false; /* a firing shows as a token under way */
    for (const struct mover *mover = machine->movers, *end = mover + machine->mover_count;
         mover < end; mover++)
        has_moved |= move(mover, offset);
    struct unit *const units = machine->units, *const units_end = units + machine->unit_count;
    for (struct unit *unit = units; unit < units_end; unit++)
        has_failed |= !step_unit(machine, unit, offset, error);

    machine->cycle++;
    for (struct queue **queue = machine->plain_queues, **end = queue + machine->plain_count;
         queue < end; queue++) {
        (*queue)->visible = (*queue)->given;
        (*queue)->limit = (*queue)->taken + (*queue)->capacity;
    }
    for (const struct unit *unit = units; unit < units_end; unit++)
        for (unsigned i = 0; i < unit->result_count; i++)
            has_moved |= advance(&unit->results[i], machine->cycle);
    return has_failed ? FAULTY : has_moved ? MOVING : STILL;
}
