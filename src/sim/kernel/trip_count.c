/* Runs only the nodes that lead to the test, an iteration at a time. */
#include "sim/kernel/trip_count.h"

#include <stdlib.h>

struct counting {
    const struct kernel *kernel;
    const struct invocation *invocation;
    uint16_t needed[MAX_NODES]; /* in the kernel's order, without the constants */
    unsigned needed_count;
    uint32_t values[MAX_NODES], carried[MAX_NODES];
};

static bool find_needed(struct counting *work, uint16_t test, struct error *error)
{
    const struct kernel *kernel = work->kernel;
    bool is_needed[MAX_NODES] = {false};
    uint16_t waiting[MAX_NODES] = {test};
    is_needed[test] = true;
    for (unsigned count = 1; count > 0;) {
        const struct node *node = &kernel->nodes[waiting[--count]];
        enum role role = node->operation->role;
        bool is_made_up = role == ROLE_PARAM ? work->invocation->bindings[node->argument].is_made_up
                                             : node->is_made_up && node != &kernel->nodes[test];
        if (is_made_up || is_unknown(node->operation) ||
            (!node->is_constant && role != ROLE_CARRY &&
             (role != ROLE_COMPUTE || node->operation->divides)))
            return fail(error, "its end depends on \"%s\"", node->name);
        for (unsigned i = 0; i < node->operand_count; i++) {
            uint16_t source = node->operands[i].node;
            if (!is_needed[source])
                waiting[count++] = source;
            is_needed[source] = true;
        }
    }
    for (unsigned i = 0; i < kernel->node_count; i++)
        if (is_needed[kernel->order[i]] && !kernel->nodes[kernel->order[i]].is_constant)
            work->needed[work->needed_count++] = kernel->order[i];
    return true;
}

static void iterate(struct counting *work, bool is_first)
{
    const uint16_t *end = work->needed + work->needed_count;
    for (const uint16_t *index = work->needed; index < end; index++) {
        const struct node *node = &work->kernel->nodes[*index];
        const uint32_t *operands[MAX_OPERANDS];
        for (unsigned i = 0; i < MAX_OPERANDS; i++)
            operands[i] = &work->values[node->operands[i].node];
        if (node->operation->compute)
            node->operation->compute(&work->values[*index], operands, 1);
        else
            work->values[*index] =
                is_first ? first_token(node, work->values) : work->carried[*index];
    }
    for (const uint16_t *index = work->needed; index < end; index++)
        work->carried[*index] = work->values[work->kernel->nodes[*index].operands->node];
}

static bool count_iterations(struct counting *work, struct exit_test test, uint64_t *count,
                             struct error *error)
{
    uint64_t most = MOST_COUNTING_STEPS / (work->needed_count + 1);
    for (*count = 1; *count <= most; ++*count) {
        iterate(work, *count == 1);
        bool holds = work->values[test.node] != 0;
        if (test.kind == EXIT_IF_CHANGED)
            test.kind = holds ? EXIT_IF_FALSE : EXIT_IF_TRUE;
        if (holds == (test.kind == EXIT_IF_TRUE))
            return true;
    }
    return fail(error, "\"%s\" does not end it within %u iterations",
                work->kernel->nodes[test.node].name, (unsigned)most);
}

bool find_trip_count(const struct kernel *kernel, const struct invocation *invocation,
                     struct exit_test test, uint64_t *count, struct error *error)
{
    if (test.kind == NO_EXIT)
        return fail(error, "it has no test that ends it");
    struct counting *work = calloc(1, sizeof *work);
    if (!work)
        return fail(error, "out of memory");
    work->kernel = kernel;
    work->invocation = invocation;
    bool ok = find_needed(work, test.node, error) &&
              find_constants(kernel, invocation, work->values, error) &&
              count_iterations(work, test, count, error);
    free(work);
    return ok;
}
