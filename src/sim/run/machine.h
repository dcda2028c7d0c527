/* A mapped kernel as it runs. Each channel is driven by a queue, and everything in a cycle is
 * decided by the queues as they were at its start, so no signal has to settle. The units step
 * first, and then the movers against the flow: each then finds its input as it was, and has been
 * told by its outputs' takers whether those were full. */
#pragma once

#include "fabric/trace/run.h"
#include "sim/kernel/binding.h"
#include "sim/map/mapping.h"
#include "sim/run/races.h"

/* Tokens are counted without end, and token n is at values[n & mask]. */
struct queue {
    uint32_t taken, given;
    uint32_t capacity, mask;
    bool had_room;                              /* as the cycle began */
    uint32_t *values, own_values[HOP_CAPACITY]; /* most need no more */
    uint8_t *handshakes;                        /* its channel's column */
};

static inline bool has_token(const struct queue *queue)
{
    return queue->taken != queue->given;
}

/* A FIFO, or one crossing of a switch. A token goes to all its outputs at once. */
struct mover {
    struct queue *input, *first_output, **outputs;
    uint32_t output_count;
};

/* A token that has been made holds its place in the queue, and is given when it arrives. */
struct result {
    struct queue *queue;
    uint64_t *arrivals; /* the cycle of each token */
    uint32_t made;
    bool is_dropped; /* nothing is connected */
};

static inline bool has_room(const struct result *result)
{
    return result->made - result->queue->taken < result->queue->capacity;
}

/* The commonest units get code of their own. */
enum shape {
    TAKES_NONE,
    TAKES_ONE, /* operand 0 */
    TAKES_TWO, /* operands 0 and 1 */
    FEEDS_ITSELF,
    ANY_SHAPE, /* what it takes or where it gives may depend on its condition, or on its age */
};

/* A processing element or a port. */
struct unit {
    const struct node *node;
    enum role role;
    enum shape shape;
    struct queue *operands[MAX_OPERANDS]; /* NULL for a constant, or one that is fed back */
    uint32_t constants[MAX_OPERANDS];
    unsigned routed; /* a bit for each operand that has a queue */
    unsigned fed;    /* and for each that is its own latest result, kept among the constants */
    bool is_plain;   /* an access that needs no more than a check of its bounds */
    struct result results[MAX_RESULTS];
    unsigned result_count;        /* an output has one too, for its writes to be answered */
    uint32_t jitter, outstanding; /* the last is UINT32_MAX unless it is a port */
    uint64_t latency, fired, firing_limit;
    struct binding *binding;
    uint8_t *states; /* its column */
};

/* Memory that is somebody else's to simulate. Each request is for the unit's next result, and takes
 * until machine_answer. `token` is NULL to read. */
struct bus {
    void (*request)(void *context, const struct unit *unit, uint64_t index, const uint32_t *token);
    void *context;
};

#define UNANSWERED (1ULL << 62) /* the latency of a port on a bus */

struct machine {
    const struct kernel *kernel;
    const struct design *design;
    struct invocation *invocation;
    struct queue *queues;   /* one for each channel, then those of dropped results */
    struct queue **outputs; /* of all the movers */
    struct mover *movers;
    struct unit *units; /* the design's first elements */
    uint32_t queue_count, mover_count, unit_count, output_count;
    uint64_t cycle, random;
    uint64_t checksum; /* of all the writes, in whatever order */

    /* Optional: moves the window on a stream, so that it starts at the unit's next element. */
    bool (*slide)(struct invocation *invocation, unsigned argument, struct error *error);
    struct bus bus; /* optional */
    struct races races;
    uint32_t culprit; /* the element that an error is about, or NO_INDEX */
    struct allocations allocations;
};

/* `block` is where the cycles' states go. Errors name the node. */
bool machine_build(struct machine *machine, const struct mapping *mapping,
                   const struct cycle_block *block, struct error *error);

/* Those of the parts combine by OR. */
enum progress {
    STILL = 0, /* nothing moved, and nothing is under way */
    MOVING = 1,
    FAULTY = 3,
};

/* Runs one cycle, whose states go to `offset` in the block. */
enum progress machine_step(struct machine *machine, size_t offset, struct error *error);

/* `number` counts the unit's results. They can be taken from the next cycle on, in their order.
 * False if no such request is waiting for data of this size. */
bool machine_answer(struct machine *machine, uint32_t unit, uint32_t number, struct cursor data);

/* A bit for each of the operands that the unit's next firing takes from a queue. */
static inline unsigned needed_operands(const struct unit *unit)
{
    if (unit->role == ROLE_CARRY || unit->role == ROLE_INIT)
        return unit->fired ? unit->routed : 0;
    if (unit->role != ROLE_MERGE)
        return unit->routed;
    const struct queue *condition = unit->operands[0];
    if (condition && !has_token(condition))
        return 1;
    bool holds =
        condition ? condition->values[condition->taken & condition->mask] : unit->constants[0];
    return unit->routed & (holds ? 3 : 5);
}

/* Where the next firing puts its token, as far as can be told yet. */
static inline unsigned next_result(const struct unit *unit)
{
    const struct queue *condition = unit->operands[0];
    if (unit->role != ROLE_BRANCH)
        return 0;
    return !condition
               ? unit->constants[0] == 0
               : has_token(condition) && condition->values[condition->taken & condition->mask] == 0;
}
