#include "fabric/sampler.h"

#include "base/range.h"

#include <inttypes.h>

/* Nothing says that a design will never move again. So it counts as stuck once it has been quiet
 * for twice as long as ever before, and for at least so many cycles. */
enum {
    QUIET_IN_RING = 16,
    QUIET_WITH_NO_RING = 100,
};

bool sampler_open(struct sampler *sampler, struct trace_sink sink, const struct design *design,
                  struct run_start start, struct error *error)
{
    *sampler = (struct sampler){sink, design, .start = start};
    HOLD(&sampler->holdings, sampler->previous, design->count.channels);
    HOLD(&sampler->holdings, sampler->violations, MOST_VIOLATIONS_LISTED);
    return holdings_check(&sampler->holdings, error) &&
           trace_write_design(sink, design, &sampler->start.design, error);
}

static bool begin_run(struct sampler *sampler, uint64_t tick, struct error *error)
{
    sampler->is_running = true;
    sampler->outcome = (struct run_outcome){.first_tick = tick, .violations = sampler->violations};
    sampler->cycle = sampler->quiet_since = sampler->longest_pause = 0;
    sampler->has_uneven_ticks = false;
    memset(sampler->previous, 0, sampler->design->count.channels * sizeof *sampler->previous);
    trace_writer_free(&sampler->writer);
    sampler->is_running =
        trace_begin(&sampler->writer, sampler->sink, sampler->design, &sampler->start, error) &&
        trace_list(&sampler->writer,
                   &(struct cycle_event){0, NO_INDEX, .kind = INVOCATION_START, .is_early = true},
                   error);
    return sampler->is_running;
}

static void note_violation(struct sampler *sampler, uint32_t channel, enum violation_kind kind)
{
    struct run_outcome *outcome = &sampler->outcome;
    /* The first of each kind always has a place. */
    if (outcome->violation_counts[kind]++ == 0 ||
        outcome->violations_listed < MOST_VIOLATIONS_LISTED - VIOLATION_KINDS)
        sampler->violations[outcome->violations_listed++] =
            (struct violation){sampler->cycle, channel, kind};
}

static bool has_unknown_data(const struct sample *sample)
{
    return sample->is_data_unknown && sample->handshake & VALID;
}

/* A stretch of unknown values is one violation. */
static void check_protocol(struct sampler *sampler, uint32_t channel, const struct sample *now)
{
    const struct sample *before = &sampler->previous[channel];
    bool was_stalled =
        before->handshake == VALID && !before->is_handshake_unknown && !now->may_withdraw;
    if (now->is_handshake_unknown && !before->is_handshake_unknown)
        note_violation(sampler, channel, UNKNOWN_HANDSHAKE);
    if (has_unknown_data(now) && !has_unknown_data(before))
        note_violation(sampler, channel, UNKNOWN_DATA);
    if (was_stalled && !(now->handshake & VALID) && !now->is_handshake_unknown)
        note_violation(sampler, channel, VALID_DROPPED);
    if (was_stalled && now->handshake & VALID && now->value != before->value)
        note_violation(sampler, channel, DATA_CHANGED);
}

static void count_tick(struct sampler *sampler, uint64_t tick)
{
    uint64_t *period = &sampler->outcome.ticks_per_cycle;
    *period = sampler->cycle == 1 ? tick - sampler->latest_tick : *period;
    sampler->has_uneven_ticks |= sampler->cycle > 1 && tick - sampler->latest_tick != *period;
    sampler->latest_tick = tick;
}

static uint8_t own_state(const struct element *element, const struct sample samples[],
                         uint8_t activity)
{
    unsigned tokens[SIDES] = {0};
    for (size_t side = 0; activity == ACTIVE && side < SIDES; side++)
        for (uint32_t i = 0; i < element->channel_count[side]; i++)
            tokens[side] += samples[element->channels[side][i]].handshake == TRANSFER;
    return activity == ACTIVE ? firing_state(min_u64(tokens[INPUTS], MOST_TOKENS),
                                             min_u64(tokens[OUTPUTS], MOST_TOKENS))
                              : activity;
}

bool sampler_add_cycle(struct sampler *sampler, uint64_t tick, const struct sample samples[],
                       const uint8_t states[], struct error *error)
{
    struct trace_writer *writer = &sampler->writer;
    struct cycle_block *block = &writer->block;
    if (!sampler->is_running ? !begin_run(sampler, tick, error)
                             : block->length == block->capacity && !trace_flush(writer, error))
        return false;
    bool has_moved = false;
    for (uint32_t c = 0; c < sampler->design->count.channels; c++) {
        const struct sample *now = &samples[c];
        if (now->is_handshake_unknown | now->is_data_unknown |
            (sampler->previous[c].handshake == VALID))
            check_protocol(sampler, c, now);
        block_handshakes(block, c)[block->length] = now->handshake;
        sampler->previous[c] = *now;
        has_moved |= now->handshake == TRANSFER;
        if (now->handshake == TRANSFER && now->has_data)
            trace_add_token(writer, sampler->cycle, c, now->value);
    }
    for (uint32_t e = 0; states && e < sampler->design->count.elements; e++) {
        block_states(block, e)[block->length] =
            own_state(&sampler->design->elements[e], samples, states[e]);
        has_moved |= states[e] == ACTIVE;
    }
    count_tick(sampler, tick);
    block->length++;
    sampler->cycle++;
    if (has_moved) {
        sampler->longest_pause =
            max_u64(sampler->longest_pause, sampler->cycle - sampler->quiet_since);
        sampler->quiet_since = sampler->cycle;
    }
    return true;
}

/* The next channel, from `*port` on, that the element waits at: one that is not taken, or else one
 * that has nothing for it. */
static struct wait next_wait(const struct sampler *sampler, const struct element *element,
                             uint32_t *port)
{
    bool is_blocked = false;
    for (uint32_t i = 0; i < element->channel_count[OUTPUTS]; i++)
        is_blocked |= sampler->previous[element->channels[OUTPUTS][i]].handshake == VALID;
    enum side side = is_blocked ? OUTPUTS : INPUTS;
    while (*port < element->channel_count[side]) {
        uint32_t channel = element->channels[side][(*port)++];
        if ((sampler->previous[channel].handshake & VALID) == is_blocked)
            return (struct wait){channel, is_blocked};
    }
    return (struct wait){NO_INDEX, false};
}

/* Depth first, from the taker of each token that is stalled. */
static void find_ring(struct sampler *sampler, struct holdings *holdings)
{
    const struct design *design = sampler->design;
    uint32_t *marks, *path, *ports; /* a mark is 1 + the place on the path, or NO_INDEX when done */
    struct wait *waits;
    HOLD(holdings, marks, design->count.elements), HOLD(holdings, path, design->count.elements);
    HOLD(holdings, ports, design->count.elements), HOLD(holdings, waits, design->count.elements);
    for (uint32_t c = 0; !holdings->failed && c < design->count.channels; c++) {
        uint32_t start = design->channels[c].to, depth = 1;
        if (sampler->previous[c].handshake != VALID || start == NO_INDEX || marks[start])
            continue;
        for (marks[path[0] = start] = 1; depth > 0;) {
            uint32_t at = path[depth - 1];
            struct wait wait = waits[depth - 1] =
                next_wait(sampler, &design->elements[at], &ports[at]);
            if (wait.channel == NO_INDEX) {
                marks[path[--depth]] = NO_INDEX;
                continue;
            }
            const struct channel *channel = &design->channels[wait.channel];
            uint32_t next = wait.is_full ? channel->to : channel->from;
            if (next == NO_INDEX || marks[next] == NO_INDEX)
                continue;
            if (marks[next]) {
                sampler->outcome.ring = waits + marks[next] - 1;
                sampler->outcome.ring_length = depth - marks[next] + 1;
                return;
            }
            path[depth++] = next;
            marks[next] = depth;
        }
    }
}

/* Gives the element to blame, if there is one. */
static uint32_t judge_end(struct sampler *sampler, struct bytes *message, struct holdings *holdings)
{
    const struct design *design = sampler->design;
    struct run_outcome *outcome = &sampler->outcome;
    uint64_t quiet = sampler->cycle - sampler->quiet_since;
    if (quiet < max_u64(2 * sampler->longest_pause, QUIET_IN_RING))
        return NO_INDEX;
    find_ring(sampler, holdings);
    if (outcome->ring_length) {
        outcome->ending = RUN_DEADLOCKED;
        bytes_format(message, DEADLOCK_PREFIX "nothing has moved since cycle %" PRIu64 "; ",
                     sampler->quiet_since);
        describe_ring(design, outcome->ring, outcome->ring_length, message);
        return design->channels[outcome->ring->channel].to;
    }
    for (uint32_t c = 0; quiet >= QUIET_WITH_NO_RING && c < design->count.channels; c++) {
        if (sampler->previous[c].handshake != VALID)
            continue;
        outcome->ending = RUN_LEFT_TOKENS;
        bytes_format(message,
                     "nothing has moved since cycle %" PRIu64 ", and \"%s\" still offers a token",
                     sampler->quiet_since, design->channels[c].name);
        return design->channels[c].to;
    }
    return NO_INDEX;
}

bool sampler_end_run(struct sampler *sampler, enum run_ending ending, const char *message,
                     struct error *error)
{
    if (!sampler->is_running)
        return true;
    sampler->is_running = false;
    struct run_outcome *outcome = &sampler->outcome;
    struct holdings holdings = {0};
    struct bytes text = {0};
    outcome->ending = ending;
    uint32_t culprit = ending == RUN_FAULTED ? NO_INDEX : judge_end(sampler, &text, &holdings);
    outcome->message = text.data && !text.failed ? (const char *)text.data : message;
    outcome->ticks_per_cycle *= !sampler->has_uneven_ticks;
    bool is_done = outcome->ending == RUN_COMPLETED;
    struct cycle_event closing = {sampler->cycle - 1, culprit,
                                  is_done ? 0 : (uint32_t)outcome->ending,
                                  .kind = is_done ? INVOCATION_DONE : DEVICE_ERROR};
    bool ok = trace_list(&sampler->writer, &closing, error) &&
              trace_end(&sampler->writer, outcome, error);
    holdings_free(&holdings);
    bytes_free(&text);
    return ok;
}

void sampler_free(struct sampler *sampler)
{
    trace_writer_free(&sampler->writer);
    holdings_free(&sampler->holdings);
}
