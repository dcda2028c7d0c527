#include "sim/kernel/binding.h"

#include "base/range.h"

#include <inttypes.h>

static uint64_t shortest_of(const struct kernel *kernel, const struct binding bindings[],
                            enum argument_kind kind)
{
    uint64_t shortest = UINT64_MAX;
    for (unsigned i = 0; i < kernel->argument_count; i++)
        if (kernel->arguments[i].kind == kind)
            shortest = min_u64(shortest, bindings[i].length);
    return shortest;
}

uint64_t count_from_buffers(const struct kernel *kernel, const struct binding bindings[])
{
    uint64_t count = shortest_of(kernel, bindings, ARGUMENT_INPUT);
    /* After a branch, an output may be short by design, as that of a sum is. */
    if (kernel_count_role(kernel, ROLE_BRANCH) == 0)
        count = min_u64(count, shortest_of(kernel, bindings, ARGUMENT_OUTPUT));
    if (count == UINT64_MAX)
        count = shortest_of(kernel, bindings, ARGUMENT_ARRAY);
    if (count == UINT64_MAX)
        count = shortest_of(kernel, bindings, ARGUMENT_OUTPUT);
    return count == UINT64_MAX ? 1 : count;
}

bool binding_locate(struct binding *binding, const struct node *node, uint32_t address, bool wraps,
                    uint64_t *index, struct error *error)
{
    uint64_t step = node->is_flat ? node->datatype->size : 1;
    uint64_t per_element = node->is_flat ? sizeof(uint32_t) / step : 1;
    uint64_t length = min_u64(binding->length, UINT32_MAX) * per_element;
    *index = wraps && length ? address / step % length : address / step;
    if (*index >= length)
        return fail(error, "address %" PRId32 " is outside array \"%s\" of %" PRIu64 " %s",
                    (int32_t)address, node->array, length * step,
                    node->is_flat ? "bytes" : "elements");
    if (!wraps && address % step)
        return fail(error, "address %" PRIu32 " is no multiple of the %" PRIu64 " bytes it moves",
                    address, step);
    binding->reach = max_u64(binding->reach, *index / per_element + 1);
    return true;
}

bool find_constants(const struct kernel *kernel, const struct invocation *invocation,
                    uint32_t values[], struct error *error)
{
    for (const uint16_t *index = kernel->order; index < kernel->order + kernel->node_count;
         index++) {
        const struct node *node = &kernel->nodes[*index];
        const uint32_t *operands[MAX_OPERANDS] = {values, values, values};
        if (!node->is_constant)
            continue;
        for (unsigned i = 0; i < node->operand_count; i++)
            operands[i] = &values[node->operands[i].node];
        enum role role = node->operation->role;
        if (node->operation->divides && *operands[1] == 0) {
            if (!invocation->is_made_up)
                return fail(error, "division by zero") || fail_at_node(error, node);
            values[*index] = *operands[0];
        } else if (role == ROLE_COMPUTE) {
            node->operation->compute(&values[*index], operands, 1);
        } else {
            values[*index] = role == ROLE_CONST   ? node->value
                             : role == ROLE_COUNT ? (uint32_t)invocation->count
                                                  : invocation->bindings[node->argument].scalar;
        }
    }
    return true;
}
