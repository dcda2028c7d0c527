/* Sweeps over the nodes, firing each as often as its operands and the room for its results allow,
 * until nothing fires. Results wait in rings, which grow only when nothing else can move. */
#include "sim/kernel/evaluate.h"

#include "base/limits.h"
#include "base/range.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    FIRST_CAPACITY = 256,
    SWEEPS_PER_POLL = 64,
};

/* The tokens of one result. Token n is at ring[n % capacity]. */
struct stream {
    uint32_t *ring;
    uint64_t capacity; /* a power of two */
    uint64_t written;  /* UINT64_MAX for a constant, whose ring is full of its value */
    struct reader *readers;
};

struct reader {
    struct stream *stream;
    uint64_t taken;
    struct reader *next;
};

struct unit {
    const struct node *node;
    struct binding *binding;
    struct reader operands[MAX_OPERANDS];
    struct stream results[MAX_RESULTS];
    uint64_t fired, firing_limit;
};

struct evaluation {
    const struct kernel *kernel;
    struct invocation *invocation;
    struct unit *units;
    uint32_t *constants;
    uint64_t added_capacity;
    struct error *error;
};

static uint32_t *slot_of(const struct stream *stream, uint64_t token)
{
    return &stream->ring[token & (stream->capacity - 1)];
}

/* How many of `wanted` tokens from `first` on lie in a row. */
static uint64_t before_wrap(const struct stream *stream, uint64_t first, uint64_t wanted)
{
    return min_u64(wanted, stream->capacity - (first & (stream->capacity - 1)));
}

static uint64_t waiting_for(const struct reader *reader)
{
    return reader->stream->written - reader->taken;
}

static uint64_t room_in(const struct stream *stream)
{
    uint64_t backlog = 0;
    for (const struct reader *reader = stream->readers; reader; reader = reader->next)
        backlog = max_u64(backlog, waiting_for(reader));
    return stream->capacity - backlog;
}

static uint32_t peek(const struct reader *reader)
{
    return *slot_of(reader->stream, reader->taken);
}

static uint32_t take(struct reader *reader)
{
    return *slot_of(reader->stream, reader->taken++);
}

static void give(struct stream *stream, uint32_t token)
{
    *slot_of(stream, stream->written++) = token;
}

/* How often the unit can fire at once if each firing takes one token of every operand. */
static size_t batch_size(const struct unit *unit)
{
    uint64_t size = unit->firing_limit - unit->fired;
    for (unsigned i = 0; i < unit->node->operand_count; i++) {
        const struct reader *reader = &unit->operands[i];
        size = before_wrap(reader->stream, reader->taken, min_u64(size, waiting_for(reader)));
    }
    for (const struct stream *result = unit->results;
         size && result < unit->results + MAX_RESULTS && result->ring; result++)
        size = before_wrap(result, result->written, min_u64(size, room_in(result)));
    return size;
}

/* One token of every operand for each of `size` firings, and the room for their results. */
struct batch {
    const uint32_t *operands[MAX_OPERANDS];
    uint32_t *results;
    size_t size;
};

static bool compute(const struct node *node, const struct batch *batch, struct error *error)
{
    const uint32_t *divisors = node->operation->divides ? batch->operands[1] : NULL;
    for (size_t i = 0; divisors && i < batch->size; i++)
        if (divisors[i] == 0)
            return fail(error, "division by zero");
    node->operation->compute(batch->results, batch->operands, batch->size);
    return true;
}

/* The memory of `count` elements from `first` on, which the caller has checked. */
static uint8_t *touch(struct unit *unit, uint64_t first, size_t count, bool writes)
{
    struct binding *binding = unit->binding;
    uint8_t *memory = binding->data + first * unit->node->datatype->size;
    if (!unit->node->is_flat)
        binding->reach = max_u64(binding->reach, first + count);
    if (writes && !binding->first_write)
        binding->first_write = memory;
    return memory;
}

static bool write_output(struct unit *unit, const struct batch *batch, struct error *error)
{
    if (!fits_within(unit->fired, batch->size, unit->binding->length))
        return fail(error, "more results than its buffer's %" PRIu64 " elements",
                    unit->binding->length);
    datatype_store(unit->node->datatype, touch(unit, unit->fired, batch->size, true),
                   batch->operands[0], batch->size);
    return true;
}

static bool access_array(struct unit *unit, const struct batch *batch, struct error *error)
{
    const struct node *node = unit->node;
    struct binding *binding = unit->binding;
    bool stores = node->operation->role == ROLE_STORE;
    for (size_t i = 0, run; i < batch->size; i += run) {
        const uint32_t *addresses = batch->operands[0] + i;
        uint64_t first = addresses[0];
        run = 1;
        if (node->is_guarded && first == SKIPPED_ADDRESS) {
            batch->results[i] = 0;
            continue;
        }
        if ((node->is_flat || first >= binding->length) &&
            !binding_locate(binding, node, addresses[0], false, &first, error))
            return false;
        /* Consecutive addresses are the common case, and move as one. */
        size_t longest = node->is_flat ? 1 : min_u64(batch->size - i, binding->length - first);
        while (run < longest && addresses[run] == first + run)
            run++;
        uint8_t *memory = touch(unit, first, run, stores);
        if (stores)
            datatype_store(node->datatype, memory, batch->operands[1] + i, run);
        else
            datatype_load(node->datatype, memory, batch->results + i, run);
    }
    if (stores)
        memcpy(batch->results, batch->operands[0], batch->size * sizeof(uint32_t));
    return true;
}

static bool process(struct unit *unit, const struct batch *batch, struct error *error)
{
    switch (unit->node->operation->role) {
    case ROLE_INDEX:
        for (size_t i = 0; i < batch->size; i++)
            batch->results[i] = (uint32_t)(unit->fired + i);
        return true;
    case ROLE_INPUT:
        datatype_load(unit->node->datatype, touch(unit, unit->fired, batch->size, false),
                      batch->results, batch->size);
        return true;
    case ROLE_OUTPUT:
        return write_output(unit, batch, error);
    case ROLE_LOAD:
    case ROLE_STORE:
        return access_array(unit, batch, error);
    case ROLE_CARRY:
    case ROLE_INIT:
        memcpy(batch->results, batch->operands[0], batch->size * sizeof(uint32_t));
        return true;
    default:
        return compute(unit->node, batch, error);
    }
}

static struct batch batch_at(const struct unit *unit, size_t size)
{
    const struct stream *result = &unit->results[0];
    struct batch batch = {.results = result->ring ? slot_of(result, result->written) : NULL,
                          .size = size};
    for (unsigned i = 0; i < unit->node->operand_count; i++)
        batch.operands[i] = slot_of(unit->operands[i].stream, unit->operands[i].taken);
    return batch;
}

static bool fire_batch(struct unit *unit, struct error *error)
{
    size_t size = batch_size(unit);
    if (size == 0)
        return true;
    struct batch batch = batch_at(unit, size);
    if (!process(unit, &batch, error))
        return false;
    for (unsigned i = 0; i < unit->node->operand_count; i++)
        unit->operands[i].taken += size;
    unit->results[0].written += size;
    unit->fired += size;
    return true;
}

static void fire_branch(struct unit *unit)
{
    for (size_t left = batch_size(unit); left > 0; left--, unit->fired++) {
        struct stream *side = &unit->results[take(&unit->operands[0]) == 0];
        give(side, take(&unit->operands[1]));
    }
}

static void fire_merge(struct unit *unit)
{
    struct reader *condition = &unit->operands[0];
    uint64_t left = min_u64(unit->firing_limit - unit->fired, waiting_for(condition));
    for (left = min_u64(left, room_in(&unit->results[0])); left > 0; left--, unit->fired++) {
        struct reader *chosen = &unit->operands[peek(condition) ? 1 : 2];
        if (waiting_for(chosen) == 0)
            return;
        take(condition);
        give(&unit->results[0], take(chosen));
    }
}

static bool fire(struct unit *unit, struct error *error)
{
    enum role role = unit->node->operation->role;
    if (role == ROLE_BRANCH)
        fire_branch(unit);
    else if (role == ROLE_MERGE)
        fire_merge(unit);
    else
        return fire_batch(unit, error);
    return true;
}

static void fill_constant(struct stream *stream, uint32_t value)
{
    invariant(stream->ring);
    for (size_t i = 0; i < FIRST_CAPACITY; i++)
        stream->ring[i] = value;
    stream->written = UINT64_MAX;
}

static bool connect_unit(struct evaluation *evaluation, struct unit *unit)
{
    const struct node *node = unit->node;
    for (unsigned i = 0; i < node->operand_count; i++) {
        struct source source = node->operands[i];
        struct stream *stream = &evaluation->units[source.node].results[source.result];
        unit->operands[i] = (struct reader){.stream = stream, .next = stream->readers};
        if (!evaluation->kernel->nodes[source.node].is_constant)
            stream->readers = &unit->operands[i];
    }
    for (unsigned i = 0; i < operation_result_count(node->operation); i++) {
        unit->results[i].capacity = FIRST_CAPACITY;
        unit->results[i].ring = malloc(FIRST_CAPACITY * sizeof(uint32_t));
        if (!unit->results[i].ring)
            return fail(evaluation->error, "out of memory");
    }
    return true;
}

static bool start_unit(struct evaluation *evaluation, struct unit *unit)
{
    const struct node *node = unit->node;
    enum role role = node->operation->role;
    uint64_t count = evaluation->invocation->count;
    unit->binding = &evaluation->invocation->bindings[node->argument];
    unit->firing_limit = node->is_constant                           ? 0
                         : node_is_counted(evaluation->kernel, node) ? count
                                                                     : UINT64_MAX;
    if (node->is_constant)
        fill_constant(unit->results, evaluation->constants[unit - evaluation->units]);
    if (role == ROLE_INPUT && count > unit->binding->length)
        return fail(evaluation->error,
                    "the count is %" PRIu64 ", but its buffer has %" PRIu64 " elements", count,
                    unit->binding->length);
    if (is_delay(node->operation) && unit->firing_limit > 0) {
        give(&unit->results[0], first_token(node, evaluation->constants));
        unit->fired++;
    }
    return true;
}

static bool start(struct evaluation *evaluation)
{
    const struct kernel *kernel = evaluation->kernel;
    for (unsigned i = 0; i < kernel->node_count; i++) {
        struct unit *unit = &evaluation->units[kernel->order[i]];
        unit->node = &kernel->nodes[kernel->order[i]];
        if (!connect_unit(evaluation, unit) || !start_unit(evaluation, unit))
            return fail_at_node(evaluation->error, unit->node);
    }
    return true;
}

static bool sweep(struct evaluation *evaluation, bool *moved)
{
    for (unsigned i = 0; i < evaluation->kernel->node_count; i++) {
        unsigned index = evaluation->kernel->order[i];
        struct unit *unit = &evaluation->units[index];
        uint64_t before = unit->fired;
        if (before == unit->firing_limit)
            continue;
        if (!fire(unit, evaluation->error))
            return fail_at_node(evaluation->error, unit->node);
        if (unit->fired != before) {
            *moved = true;
            evaluation->invocation->last_node = index;
        }
    }
    return true;
}

static bool double_ring(struct evaluation *evaluation, struct stream *stream)
{
    evaluation->added_capacity += stream->capacity;
    if (evaluation->added_capacity > MAX_WAITING_TOKENS)
        return fail(evaluation->error, "its results pile up past the limit of %d waiting tokens",
                    MAX_WAITING_TOKENS);
    size_t size = stream->capacity * sizeof(uint32_t);
    invariant(size > 0);
    uint32_t *ring = realloc(stream->ring, 2 * size);
    if (!ring)
        return fail(evaluation->error, "out of memory");
    /* With the old ring in both halves, every token is where the new capacity looks for it. */
    memcpy(ring + stream->capacity, ring, size);
    stream->ring = ring;
    stream->capacity *= 2;
    return true;
}

static bool grow_full_rings(struct evaluation *evaluation, bool *grew)
{
    for (unsigned i = 0; i < evaluation->kernel->node_count; i++) {
        struct unit *unit = &evaluation->units[i];
        for (unsigned k = 0; k < MAX_RESULTS && unit->results[k].ring; k++) {
            if (room_in(&unit->results[k]) > 0)
                continue;
            if (!double_ring(evaluation, &unit->results[k]))
                return fail_at_node(evaluation->error, unit->node);
            *grew = true;
        }
    }
    return true;
}

static bool run_until_still(struct evaluation *evaluation)
{
    struct invocation *invocation = evaluation->invocation;
    for (uint64_t sweeps = 1;; sweeps++) {
        bool moved = false;
        if (!sweep(evaluation, &moved) || (!moved && !grow_full_rings(evaluation, &moved)))
            return false;
        if (!moved)
            return true;
        if (sweeps % SWEEPS_PER_POLL == 0 && invocation->should_stop &&
            invocation->should_stop(invocation->context))
            return fail(evaluation->error, "stopped");
    }
}

static bool check_leftovers(const struct evaluation *evaluation)
{
    const struct kernel *kernel = evaluation->kernel;
    unsigned allowed = kernel_spare_tokens(kernel);
    for (unsigned i = 0; i < kernel->node_count; i++) {
        const struct node *node = &kernel->nodes[i];
        for (unsigned k = 0; k < node->operand_count; k++) {
            uint64_t left = waiting_for(&evaluation->units[i].operands[k]);
            if (left <= allowed || kernel->nodes[node->operands[k].node].is_constant)
                continue;
            error_set(evaluation->error, "tokens left over on operand %u: %" PRIu64, k, left);
            return fail_at_node(evaluation->error, node);
        }
    }
    return true;
}

bool evaluate(const struct kernel *kernel, struct invocation *invocation, struct error *error)
{
    struct unit *units = calloc(kernel->node_count, sizeof *units);
    uint32_t *constants = calloc(kernel->node_count, sizeof *constants);
    struct evaluation evaluation = {kernel, invocation, units, constants, .error = error};
    bool ok = ((units && constants) || fail(error, "out of memory")) &&
              find_constants(kernel, invocation, constants, error) && start(&evaluation) &&
              run_until_still(&evaluation) && check_leftovers(&evaluation);
    for (unsigned i = 0; units && i < kernel->node_count; i++)
        for (unsigned k = 0; k < MAX_RESULTS; k++)
            free(units[i].results[k].ring);
    free(units);
    free(constants);
    return ok;
}
