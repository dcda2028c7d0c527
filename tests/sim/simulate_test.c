/* Random kernels on random fabrics, against the evaluator. */
#include "base/random.h"
#include "sim/kernel/evaluate.h"
#include "sim/run/simulate.h"
#include "store/format/hash.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#undef fail /* cmocka has one of its own */
#include <cmocka.h>

enum {
    SEEDS = 150,
    MOST_NODES = 120,
    LENGTH = 300,
    ARRAY_MASK = 63,
};

struct maker {
    struct kernel kernel;
    uint64_t random;
    struct source streams[MOST_NODES]; /* those with a token for each element */
    unsigned stream_count, node_count;
};

static struct source add(struct maker *maker, const char *operation, unsigned count,
                         const struct source operands[])
{
    struct node *node = &maker->kernel.nodes[maker->node_count];
    snprintf(node->name, sizeof node->name, "n%u", maker->node_count);
    node->operation = operation_find(operation);
    node->datatype = datatype_find("int");
    for (unsigned i = 0; i < count; i++)
        node->operands[i] = operands[i];
    return (struct source){true, .node = (uint16_t)maker->node_count++};
}

#define ADD(operation, ...)                                                                        \
    add(maker, operation, sizeof(struct source[]){__VA_ARGS__} / sizeof(struct source),            \
        (struct source[]){__VA_ARGS__})

static struct source constant(struct maker *maker, uint32_t value)
{
    struct source source = add(maker, "const", 0, NULL);
    maker->kernel.nodes[source.node].value = value;
    return source;
}

static struct source any(struct maker *maker)
{
    return maker->streams[random_below(&maker->random, maker->stream_count)];
}

static struct source in_array(struct maker *maker, struct source access, const char *array)
{
    snprintf(maker->kernel.nodes[access.node].array, NAME_SIZE, "%s", array);
    return access;
}

static struct source either_way(struct maker *maker, struct source a, struct source b)
{
    struct source condition = ADD("and", a, constant(maker, 1));
    struct source yes = ADD("branch", condition, b), no = {true, 1, .node = yes.node};
    struct source tripled = ADD("mul", yes, constant(maker, 3));
    return ADD("merge", condition, tripled, ADD("not", no));
}

static struct source running_sum(struct maker *maker, struct source term)
{
    struct source before = add(maker, "carry", 0, NULL), sum = ADD("add", before, term);
    maker->kernel.nodes[before.node].operands[0] = sum;
    return sum;
}

/* Each load waits for the store before it. */
static struct source histogram(struct maker *maker, struct source address, struct source weight)
{
    struct source done = add(maker, "carry", 0, NULL);
    char array[NAME_SIZE];
    snprintf(array, sizeof array, "bins%u", done.node);
    struct source old = in_array(maker, ADD("load", address, done), array);
    struct source new = ADD("add", old, weight);
    maker->kernel.nodes[done.node].operands[0] = in_array(maker, ADD("store", address, new), array);
    return new;
}

static struct source random_step(struct maker *maker)
{
    static const char *const plain[] = {"add", "sub", "mul", "xor", "min", "sra", "lt"};
    struct source a = any(maker), b = any(maker);
    switch (random_below(&maker->random, 10)) {
    case 0:
        return either_way(maker, a, b);
    case 1:
        return running_sum(maker, a);
    case 2:
        return ADD("carry", a);
    case 3:
        return in_array(maker, ADD("load", ADD("and", a, constant(maker, ARRAY_MASK))), "table");
    case 4:
        return histogram(maker, ADD("and", a, constant(maker, ARRAY_MASK)), b);
    case 5:
        return ADD("select", a, b, any(maker));
    default:
        return ADD(plain[random_below(&maker->random, 7)], a, b);
    }
}

static void make_kernel(struct maker *maker)
{
    struct error error;
    assert_true(kernel_create(&maker->kernel, MOST_NODES, &error));
    maker->streams[maker->stream_count++] = add(maker, "input", 0, NULL);
    maker->streams[maker->stream_count++] = add(maker, "input", 0, NULL);
    maker->streams[maker->stream_count++] = add(maker, "index", 0, NULL);
    for (unsigned steps = 1 + random_below(&maker->random, 14); steps > 0; steps--) {
        struct source stream = random_step(maker);
        maker->streams[maker->stream_count++] = stream;
    }
    ADD("output", maker->streams[maker->stream_count - 1]);
    struct source condition = any(maker), kept = ADD("branch", condition, any(maker));
    ADD("output", kept);
    maker->kernel.node_count = maker->node_count;
    assert_true(kernel_finish(&maker->kernel, &error));
}

static struct mesh random_mesh(uint64_t *random)
{
    struct mesh mesh = mesh_default();
    mesh.seed = random_next(random);
    mesh.fifo_depth = random_below(random, 5);
    mesh.has_feedback = mesh.seed % 4 > 0;
    mesh.tracks = random_below(random, 2) ? TO_FIT : 3;
    mesh.columns = random_below(random, 2) ? TO_FIT : 6;
    mesh.default_latency = random_below(random, 4);
    for (size_t kind = 0; kind < PORT_KINDS; kind++)
        mesh.ports[kind] = (struct port_settings){
            TO_FIT, 1 + random_below(random, 40),
            random_below(random, 2) * random_below(random, 20), 1 + random_below(random, 20)};
    return mesh;
}

struct run {
    uint32_t memory[MAX_KERNEL_ARGUMENTS][LENGTH];
    struct invocation invocation;
    uint64_t trace_checksum;
    struct bytes outcome;
};

static void bind_data(struct run *run, uint64_t random)
{
    *run = (struct run){.invocation.count = random_below(&random, LENGTH + 1)};
    for (size_t i = 0; i < MAX_KERNEL_ARGUMENTS; i++) {
        for (size_t k = 0; k < LENGTH; k++)
            run->memory[i][k] = (uint32_t)random_next(&random);
        run->invocation.bindings[i] = (struct binding){(uint8_t *)run->memory[i], .length = LENGTH};
    }
}

static bool keep_chunk(void *context, uint16_t kind, const uint8_t *content, size_t plain_size,
                       size_t size, struct error *error)
{
    (void)error;
    struct run *run = context;
    run->trace_checksum =
        31 * run->trace_checksum + checksum_of(content + plain_size, size - plain_size);
    if (kind == CHUNK_FABRIC_OUTCOME)
        bytes_append(&run->outcome, content + plain_size, size - plain_size);
    return true;
}

/* Whatever enters a piece of wiring leaves it, but for the one token that a carry's loop ends with.
 */
static void check_tokens(const struct kernel *kernel, const struct design *design,
                         const struct run *run)
{
    struct allocations allocations = {0};
    struct statistics counted;
    struct cursor in = cursor_over(run->outcome.data, run->outcome.size);
    assert_true(run_outcome_decode(&in, design, &(struct run_outcome){0}, &allocations));
    assert_true(statistics_create(&counted, design, &allocations));
    statistics_decode(&counted, &in);
    for (const struct graph_edge *edge = design->edges; edge < design->edges + design->count.edges;
         edge++) {
        const uint32_t *steps = design->steps + edge->first_step;
        for (uint32_t i = 1; i < edge->step_count; i++) {
            bool is_left = i + 1 == edge->step_count && run->invocation.count > 0 &&
                           kernel->nodes[edge->to].operation->role == ROLE_CARRY;
            assert_int_equal(counted.channels[steps[i]].of[COUNT_ACTIVE] + is_left,
                             counted.channels[steps[0]].of[COUNT_ACTIVE]);
        }
    }
    for (uint32_t e = 0; e < design->count.elements; e++) {
        const struct element *element = &design->elements[e];
        const uint64_t *of = counted.elements[e].of;
        for (size_t side = 0; side < SIDES; side++) {
            uint64_t transfers = 0;
            for (uint32_t i = 0; i < element->channel_count[side]; i++)
                transfers += counted.channels[element->channels[side][i]].of[COUNT_ACTIVE];
            assert_int_equal(of[COUNT_TOKENS_IN + side], transfers);
        }
        assert_true(of[COUNT_ACTIVE] + of[COUNT_STALL_IN] + of[COUNT_STALL_OUT] <= counted.cycles);
        assert_true(element->kind != ELEMENT_FIFO || of[COUNT_PEAK_OCCUPANCY] <= element->depth);
    }
    allocations_free(&allocations);
}

static void map_and_simulate(const struct kernel *kernel, const struct mesh *mesh, struct run *run)
{
    struct error error;
    struct mapping mapping;
    struct simulation simulation = {kernel,
                                    &mapping,
                                    &run->invocation,
                                    {keep_chunk, run},
                                    RUN_START("test"),
                                    .cycle_limit = UINT64_MAX};
    if (!map_kernel(kernel, mesh, &mapping, &error) ||
        !trace_write_design(simulation.sink, &mapping.design, &simulation.start.design, &error) ||
        !simulate(&simulation, &error))
        fail_msg("%s", error.text);
    assert_string_equal(simulation.ending == RUN_COMPLETED ? "" : simulation.why.text, "");
    check_tokens(kernel, &mapping.design, run);
    design_free(&mapping.design);
    bytes_free(&run->outcome);
}

static void values_are_the_evaluators_and_runs_repeat(void **state)
{
    (void)state;
    static struct run expected, first, second;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct maker maker = {.random = seed};
        struct error error;
        make_kernel(&maker);
        struct mesh mesh = random_mesh(&maker.random);
        bind_data(&expected, seed);
        bind_data(&first, seed);
        bind_data(&second, seed);
        assert_true(evaluate(&maker.kernel, &expected.invocation, &error));
        map_and_simulate(&maker.kernel, &mesh, &first);
        map_and_simulate(&maker.kernel, &mesh, &second);
        assert_memory_equal(first.memory, expected.memory, sizeof expected.memory);
        assert_int_equal(first.trace_checksum, second.trace_checksum);
        kernel_free(&maker.kernel);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(values_are_the_evaluators_and_runs_repeat)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
