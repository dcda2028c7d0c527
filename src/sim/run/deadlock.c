/* A cell, which is a unit or a mover, waits for the source of an input that has no token under way,
 * and for the taker of an output that is full. None in a ring of such waits can ever move again. */
#include "sim/run/deadlock.h"

#include <inttypes.h>

struct visit {
    uint32_t cell, next_wait;
};

struct searching {
    struct machine *machine;
    uint32_t *givers, *takers; /* the cell at each end of each channel */
    uint32_t *marks;           /* for each cell: 1 + its place on the path, or NO_INDEX when done */
    struct visit *path;
    struct wait *waits; /* from each cell on the path to the next */
    struct allocations allocations;
};

static uint32_t channel_of(const struct machine *machine, const struct queue *queue)
{
    return (uint32_t)(queue - machine->queues);
}

static uint32_t ports_of(const struct machine *machine, uint32_t cell)
{
    return cell < machine->unit_count
               ? MAX_OPERANDS + 1
               : 1 + machine->movers[cell - machine->unit_count].output_count;
}

/* The queue at one of a cell's ports, if its next move needs that. Inputs come first. */
static const struct queue *needed_at(const struct machine *machine, uint32_t cell, uint32_t port,
                                     bool *is_output)
{
    if (cell >= machine->unit_count) {
        const struct mover *mover = &machine->movers[cell - machine->unit_count];
        *is_output = port > 0;
        return port ? mover->outputs[port - 1] : mover->input;
    }
    const struct unit *unit = &machine->units[cell];
    const struct result *result = &unit->results[next_result(unit)];
    *is_output = port == MAX_OPERANDS;
    if (unit->fired == unit->firing_limit)
        return NULL;
    if (!*is_output)
        return needed_operands(unit) >> port & 1 ? unit->operands[port] : NULL;
    bool is_side_known =
        unit->role != ROLE_BRANCH || !unit->operands[0] || has_token(unit->operands[0]);
    return is_side_known && !result->is_dropped ? result->queue : NULL;
}

static bool prepare(struct searching *work)
{
    const struct machine *machine = work->machine;
    const struct design *design = machine->design;
    uint32_t cells = machine->unit_count + machine->mover_count;
    ALLOCATE(&work->allocations, work->givers, design->count.channels);
    ALLOCATE(&work->allocations, work->takers, design->count.channels);
    ALLOCATE(&work->allocations, work->marks, cells);
    ALLOCATE(&work->allocations, work->path, cells);
    ALLOCATE(&work->allocations, work->waits, cells);
    if (work->allocations.failed)
        return false;
    for (uint32_t c = 0; c < design->count.channels; c++) {
        work->givers[c] = design->channels[c].from;
        work->takers[c] = design->channels[c].to;
    }
    for (uint32_t m = 0; m < machine->mover_count; m++) {
        const struct mover *mover = &machine->movers[m];
        work->takers[channel_of(machine, mover->input)] = machine->unit_count + m;
        for (uint32_t i = 0; i < mover->output_count; i++)
            work->givers[channel_of(machine, mover->outputs[i])] = machine->unit_count + m;
    }
    return true;
}

/* With those that are under way. */
static uint32_t tokens_in(const struct searching *work, const struct queue *queue)
{
    const struct machine *machine = work->machine;
    const struct channel *channel = &machine->design->channels[channel_of(machine, queue)];
    bool is_result = channel->from < machine->unit_count;
    return (is_result ? machine->units[channel->from].results[channel->from_port].made
                      : queue->given) -
           queue->taken;
}

static void keep_ring(struct machine *machine, const struct wait ring[], size_t length,
                      struct run_outcome *outcome, struct error *error)
{
    struct bytes text = {0};
    describe_ring(machine->design, ring, length, &text);
    error_set(error, DEADLOCK_PREFIX "%s",
              text.data && !text.failed ? (char *)text.data : "in a ring");
    bytes_free(&text);
    outcome->ending = RUN_DEADLOCKED;
    for (size_t i = length; i-- > 0;) {
        uint32_t target = machine->design->channels[ring[i].channel].to;
        machine->culprit = target < machine->unit_count ? target : machine->culprit;
    }
    if (ALLOCATE(&machine->allocations, outcome->ring, length)) {
        memcpy(outcome->ring, ring, length * sizeof *ring);
        outcome->ring_length = length;
    }
}

/* Depth first, through cells that no earlier search has cleared. */
static bool find_ring_from(struct searching *work, uint32_t start, struct run_outcome *outcome,
                           struct error *error)
{
    struct machine *machine = work->machine;
    uint32_t depth = 0;
    if (!work->marks[start]) {
        work->path[0] = (struct visit){start, 0};
        work->marks[start] = depth = 1;
    }
    while (depth > 0) {
        struct visit *visit = &work->path[depth - 1];
        if (visit->next_wait == ports_of(machine, visit->cell)) {
            work->marks[work->path[--depth].cell] = NO_INDEX;
            continue;
        }
        bool is_output;
        const struct queue *queue = needed_at(machine, visit->cell, visit->next_wait++, &is_output);
        if (!queue || tokens_in(work, queue) != (is_output ? queue->capacity : 0))
            continue;
        uint32_t channel = channel_of(machine, queue);
        uint32_t next = (is_output ? work->takers : work->givers)[channel],
                 mark = work->marks[next];
        work->waits[depth - 1] = (struct wait){channel, is_output};
        if (mark && mark != NO_INDEX) {
            keep_ring(machine, work->waits + mark - 1, depth - mark + 1, outcome, error);
            return true;
        }
        if (!mark) {
            work->path[depth++] = (struct visit){next, 0};
            work->marks[next] = depth;
        }
    }
    return false;
}

/* The tokens that an operand's source has made, and that the unit has not taken. */
static uint32_t backlog_of(const struct machine *machine, const struct unit *unit, unsigned operand)
{
    struct source source = unit->node->operands[operand];
    const struct unit *giver = &machine->units[machine->design->nodes[source.node].element];
    return giver->results[source.result].made - unit->operands[operand]->taken;
}

/* Whether it would fire if all buffers had no end. A merge's choice is not known before its
 * condition arrives, and is `assumed` to be possible or not. */
static bool has_work(const struct machine *machine, const struct unit *unit, bool assumed)
{
    unsigned needed = needed_operands(unit);
    for (unsigned i = 0; i < MAX_OPERANDS; i++)
        if (needed >> i & 1 && unit->operands[i] && backlog_of(machine, unit, i) == 0)
            return false;
    return unit->fired < unit->firing_limit && (assumed || unit->role != ROLE_MERGE ||
                                                !unit->operands[0] || has_token(unit->operands[0]));
}

bool find_partial_deadlock(struct machine *machine, struct run_outcome *outcome,
                           struct error *error)
{
    struct searching work = {.machine = machine};
    bool is_prepared = prepare(&work), is_found = false;
    for (uint32_t u = 0; is_prepared && !is_found && u < machine->unit_count; u++)
        is_found = has_work(machine, &machine->units[u], false) &&
                   find_ring_from(&work, u, outcome, error);
    allocations_free(&work.allocations);
    return is_found;
}

void diagnose_deadlock(struct machine *machine, struct run_outcome *outcome, struct error *error)
{
    struct searching work = {.machine = machine};
    bool is_prepared = prepare(&work), is_blocked = false;
    uint32_t spare = kernel_spare_tokens(machine->kernel), most = 0, holder = 0, operand = 0;
    outcome->ending = RUN_COMPLETED;
    for (uint32_t u = 0; outcome->ending == RUN_COMPLETED && u < machine->unit_count; u++) {
        const struct unit *unit = &machine->units[u];
        bool is_stuck = has_work(machine, unit, true);
        is_blocked |= is_stuck;
        for (unsigned i = 0; i < MAX_OPERANDS; i++) {
            uint32_t left = unit->operands[i] ? backlog_of(machine, unit, i) : 0;
            is_stuck |= left > spare;
            if (left > most && !has_work(machine, unit, false))
                most = left, holder = u, operand = i;
        }
        if (is_stuck && is_prepared)
            find_ring_from(&work, u, outcome, error);
    }
    allocations_free(&work.allocations);
    if (outcome->ending != RUN_COMPLETED || (!is_blocked && most <= spare))
        return;
    outcome->ending = RUN_LEFT_TOKENS;
    machine->culprit = holder;
    error_set(error, "tokens left over on operand %" PRIu32 ": %" PRIu32 "%s", operand, most,
              is_blocked ? ", and they hold up the nodes before it" : "");
    fail_at_node(error, machine->units[holder].node);
}
