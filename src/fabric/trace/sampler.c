#include "fabric/trace/sampler.h"

#include "base/range.h"

bool sampler_open(struct sampler *sampler, struct trace_sink sink, const struct design *design,
                  struct run_start start, struct error *error)
{
    *sampler = (struct sampler){sink, design, .start = start};
    ALLOCATE(&sampler->allocations, sampler->previous, design->count.channels);
    ALLOCATE(&sampler->allocations, sampler->histories, design->count.channels);
    ALLOCATE(&sampler->allocations, sampler->violations, MOST_VIOLATIONS_LISTED);
    return allocations_check(&sampler->allocations, error) &&
           trace_write_design(sink, design, &sampler->start.design, error);
}

static bool begin_run(struct sampler *sampler, uint64_t tick, struct error *error)
{
    sampler->is_running = true;
    sampler->outcome = (struct run_outcome){.first_tick = tick, .violations = sampler->violations};
    sampler->cycle = sampler->quiet_since = sampler->longest_pause = 0;
    sampler->has_uneven_ticks = false;
    memset(sampler->previous, 0, sampler->design->count.channels * sizeof *sampler->previous);
    for (uint32_t c = 0; c < sampler->design->count.channels; c++)
        sampler->histories[c] = (struct channel_history){
            .was_ready_in_reset = sampler->histories[c].was_ready_in_reset};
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

static void add_transfer(struct sampler *sampler, uint32_t channel, const struct sample *now)
{
    struct channel_history *history = &sampler->histories[channel];
    history->latest_transfer = sampler->cycle;
    history->joint_rises += sampler->previous[channel].handshake == 0 && sampler->cycle > 0;
    if (now->has_data)
        trace_add_token(&sampler->writer, sampler->cycle, channel, now->value);
    if (!now->beat)
        return;
    struct beat beat = *now->beat;
    beat.cycle = sampler->cycle;
    beat.channel = channel;
    history->beats_asked += beat.length;
    history->bursts += beat.is_last;
    trace_add_beat(&sampler->writer, &beat);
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
        block_handshakes(block, c)[block->length] = now->handshake;
        if (now->handshake == NO_EDGE)
            continue;
        if (now->is_handshake_unknown | now->is_data_unknown |
            (sampler->previous[c].handshake == VALID))
            check_protocol(sampler, c, now);
        if (now->handshake == TRANSFER)
            add_transfer(sampler, c, now);
        sampler->histories[c].was_valid_at_start |= sampler->cycle == 0 && now->handshake & VALID;
        sampler->histories[c].cycles[now->handshake]++;
        sampler->histories[c].latest_edge = sampler->cycle;
        sampler->previous[c] = *now;
        has_moved |= now->handshake == TRANSFER;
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

void sampler_note_reset(struct sampler *sampler, const struct sample samples[])
{
    for (uint32_t c = 0; c < sampler->design->count.channels; c++)
        sampler->histories[c].was_ready_in_reset |= samples[c].handshake == READY;
}

/* Where a request is answered by being taken, one that is still offered has no answer. */
static void end_channel(struct sampler *sampler, uint32_t channel)
{
    const struct sample *last = &sampler->previous[channel];
    sampler->histories[channel].handshake = last->handshake;
    if (last->handshake != VALID || !last->beat || !last->beat->lead)
        return;
    struct beat beat = *last->beat;
    beat.lead += sampler->cycle - 1 - sampler->histories[channel].latest_edge;
    beat.cycle = sampler->cycle - 1;
    beat.channel = channel;
    beat.length = 0;
    trace_add_beat(&sampler->writer, &beat);
}

bool sampler_end_run(struct sampler *sampler, enum run_ending ending, const char *message,
                     struct error *error)
{
    if (!sampler->is_running)
        return true;
    sampler->is_running = false;
    struct run_outcome *outcome = &sampler->outcome;
    struct allocations allocations = {0};
    struct bytes text = {0};
    outcome->ending = ending;
    for (uint32_t c = 0; c < sampler->design->count.channels; c++)
        end_channel(sampler, c);
    struct halt halt = {sampler->design, sampler->histories, sampler->cycle, sampler->quiet_since,
                        sampler->longest_pause};
    uint32_t culprit =
        ending == RUN_FAULTED ? NO_INDEX : judge_ending(&halt, outcome, &text, &allocations);
    outcome->message = text.data && !text.failed ? (const char *)text.data : message;
    outcome->ticks_per_cycle *= !sampler->has_uneven_ticks;
    bool is_done = outcome->ending == RUN_COMPLETED;
    struct cycle_event closing = {sampler->cycle - 1, culprit,
                                  is_done ? 0 : (uint32_t)outcome->ending,
                                  .kind = is_done ? INVOCATION_DONE : DEVICE_ERROR};
    bool ok = trace_list(&sampler->writer, &closing, error) &&
              trace_end(&sampler->writer, outcome, error);
    allocations_free(&allocations);
    bytes_free(&text);
    return ok;
}

void sampler_free(struct sampler *sampler)
{
    trace_writer_free(&sampler->writer);
    allocations_free(&sampler->allocations);
}
