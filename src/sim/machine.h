/* A mapped kernel as it runs. Each channel is driven by a queue, and everything in a cycle is
 * decided by the queues as they were at its start. So the order of the steps does not matter, and
 * no signal has to settle. */
#pragma once

#include "fabric/run.h"
#include "sim/evaluate.h"
#include "sim/mapping.h"

/* Tokens are counted without end, and token n is at values[n & mask]. */
struct queue {
    uint32_t taken, given;
    uint32_t visible, limit; /* as the cycle began: the end of those that have arrived; of the room */
    uint32_t capacity, mask;
    uint32_t *values;
    uint8_t *handshakes; /* its channel's column */
};

static inline bool has_token(const struct queue *queue)
{
    return queue->taken != queue->visible;
}

static inline bool has_room(const struct queue *queue)
{
    return queue->given != queue->limit;
}

/* A FIFO, or one crossing of a switch. A token goes to all its outputs at once. */
struct mover {
    struct queue *input, **outputs;
    uint32_t output_count;
};

struct result {
    struct queue *queue;
    uint64_t *arrivals; /* the cycle of each token */
    bool is_dropped;    /* nothing is connected */
};

/* A processing element or a port. */
struct unit {
    const struct node *node;
    enum role role;
    struct queue *operands[MAX_OPERANDS]; /* NULL for a constant */
    uint32_t constants[MAX_OPERANDS];
    unsigned routed; /* a bit for each operand that has a queue */
    struct result results[MAX_RESULTS];
    unsigned result_count; /* an output has one too, for its writes to be answered */
    uint32_t latency, jitter, outstanding; /* the last is 0 unless it is a port */
    uint64_t fired, firing_limit;
    struct binding *binding;
    uint8_t *states; /* its column */
};

struct machine {
    const struct kernel *kernel;
    const struct design *design;
    struct invocation *invocation;
    struct queue *queues; /* one for each channel, then those of dropped results */
    struct queue **plain_queues; /* those of the movers, whose tokens take one cycle */
    struct mover *movers;
    struct unit *units; /* the design's first elements */
    uint32_t queue_count, mover_count, unit_count, plain_count;
    uint64_t cycle, random;
    uint64_t checksum; /* of all the writes, in whatever order */

    /* Optional: moves the window on a stream, so that it starts at the unit's next element. */
    bool (*slide)(struct invocation *invocation, unsigned argument, struct error *error);
    uint32_t culprit; /* the element that an error is about, or NO_INDEX */
    struct holdings holdings;
};

/* `block` is where the cycles' states go. Errors name the node. */
bool machine_build(struct machine *machine, const struct mapping *mapping, const struct cycle_block *block,
                   struct error *error);

enum progress {
    MOVING,
    STILL, /* nothing moved, and nothing is under way */
    FAULTY,
};

/* Runs one cycle, whose states go to `offset` in the block. */
enum progress machine_step(struct machine *machine, size_t offset, struct error *error);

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
    bool holds = condition ? condition->values[condition->taken & condition->mask] : unit->constants[0];
    return unit->routed & (holds ? 3 : 5);
}

/* Where the next firing puts its token, as far as can be told yet. */
static inline unsigned next_result(const struct unit *unit)
{
    const struct queue *condition = unit->operands[0];
    if (unit->role != ROLE_BRANCH)
        return 0;
    return !condition ? unit->constants[0] == 0
                      : has_token(condition) && condition->values[condition->taken & condition->mask] == 0;
}
