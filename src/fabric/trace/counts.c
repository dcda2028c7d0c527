#include "fabric/trace/counts.h"

#include "base/range.h"

bool statistics_create(struct statistics *statistics, const struct design *design,
                       struct allocations *allocations)
{
    *statistics = (struct statistics){.design = design};
    ALLOCATE(allocations, statistics->elements, design->count.elements);
    ALLOCATE(allocations, statistics->channels, design->count.channels);
    ALLOCATE(allocations, statistics->ports_seen, design->count.elements);
    return !allocations->failed;
}

/* All but activity, which counts once a cycle however many events show it. */
static void count_alike(struct statistics *statistics, const struct cycle_event *event,
                        uint64_t times)
{
    statistics->events[event->kind] += times;
    if (event->element == NO_INDEX)
        return;
    uint64_t *of = statistics->elements[event->element].of;
    switch (event->kind) {
    case NODE_FIRE:
        of[COUNT_TOKENS_IN] += event->arg0 * times;
        of[COUNT_TOKENS_OUT] += event->arg1 * times;
        break;
    case NODE_STALL_IN:
        of[COUNT_STALL_IN] += times;
        of[COUNT_MEMORY_STALLS] += event->lane == MEMORY_LANE ? times : 0;
        break;
    case NODE_STALL_OUT:
        of[COUNT_STALL_OUT] += times;
        break;
    case ROUTE_USE:
        of[COUNT_TOKENS_OUT] += times;
        break;
    case CONFIG_WRITE:
        of[COUNT_CONFIG_WRITES] += times;
        break;
    default:
        break;
    }
}

static void count_activity(struct counts *counts, uint64_t first, uint64_t last, uint64_t cycles)
{
    counts->of[COUNT_FIRST] = counts->of[COUNT_RUNS] ? counts->of[COUNT_FIRST] : first;
    counts->of[COUNT_RUNS] = 1;
    counts->of[COUNT_LAST] = max_u64(counts->of[COUNT_LAST], last);
    counts->of[COUNT_ACTIVE] += cycles;
}

/* False if it is known to be active then. */
static bool count_active_cycle(struct counts *counts, uint64_t cycle)
{
    bool is_new = !counts->of[COUNT_RUNS] || cycle > counts->of[COUNT_LAST];
    count_activity(counts, cycle, cycle, is_new);
    return is_new;
}

static void count_transfer_at(struct statistics *statistics, const struct cycle_event *event,
                              enum side side, uint32_t port)
{
    const struct design *design = statistics->design;
    const struct channel *channel =
        design_channel_at(design, &design->elements[event->element], side, port);
    if (channel)
        count_active_cycle(&statistics->channels[channel - design->channels], event->cycle);
}

void statistics_count_event(struct statistics *statistics, const struct cycle_event *event)
{
    statistics->cycles = max_u64(statistics->cycles, event->cycle + 1);
    count_alike(statistics, event, 1);
    if (event->element == NO_INDEX || (event->kind != NODE_FIRE && event->kind != ROUTE_USE))
        return;
    struct counts *counts = &statistics->elements[event->element];
    uint64_t *ports = &statistics->ports_seen[event->element], port = 1ULL << event->arg0 % 64;
    *ports = count_active_cycle(counts, event->cycle) ? 0 : *ports;
    if (event->kind != ROUTE_USE)
        return;
    counts->of[COUNT_TOKENS_IN] += !(*ports & port); /* a token that forks came in once */
    *ports |= port;
    /* In a trace that has no channels, this is all that tells of them. */
    if (statistics->infers_transfers && is_switch(&statistics->design->elements[event->element])) {
        count_transfer_at(statistics, event, INPUTS, event->arg0);
        count_transfer_at(statistics, event, OUTPUTS, event->lane);
    }
}

/* In stretches that a byte can count, so that it takes a whole vector at a time. */
static uint64_t count_equal(const uint8_t *column, size_t length, uint8_t value)
{
    uint64_t count = 0;
    for (size_t start = 0; start < length; start += 192) {
        uint8_t part = 0;
        for (size_t t = start, end = min_u64(start + 192, length); t < end; t++)
            part += column[t] == value;
        count += part;
    }
    return count;
}

/* `cycles` of the column's bytes have the value in their two lowest bits. */
static void count_column_activity(struct counts *counts, const struct cycle_block *block,
                                  const uint8_t *column, uint8_t value, uint64_t cycles)
{
    if (cycles == 0)
        return;
    size_t first = 0, last = block->length - 1;
    while ((column[first] & 3) != value)
        first++;
    while ((column[last] & 3) != value)
        last--;
    count_activity(counts, block->first + first, block->first + last, cycles);
}

static void count_states(struct statistics *statistics, const struct cycle_block *block,
                         uint32_t element)
{
    const uint8_t *states = block_states(block, element);
    bool is_counted[UINT8_MAX + 1] = {0};
    uint64_t active = 0;
    for (size_t t = 0, counted = 0; counted < block->length; t++) {
        if (is_counted[states[t]])
            continue;
        is_counted[states[t]] = true;
        uint64_t times = count_equal(states + t, block->length - t, states[t]);
        struct cycle_event event;
        if (state_event(block->design, element, states[t], &event))
            count_alike(statistics, &event, times);
        active += activity_in(states[t]) == ACTIVE ? times : 0;
        counted += times;
    }
    count_column_activity(&statistics->elements[element], block, states, ACTIVE, active);
}

/* Before the block's own tokens are counted. */
static void count_occupancy(struct counts *counts, const uint8_t *states, size_t length)
{
    uint64_t *of = counts->of;
    int64_t held = (int64_t)(of[COUNT_TOKENS_IN] - of[COUNT_TOKENS_OUT]), sum = 0, peak = 0;
    for (size_t t = 0; t < length; t++) {
        sum += held;
        peak = held > peak ? held : peak;
        int fired = activity_in(states[t]) == ACTIVE ? states[t] : 0;
        held += (fired >> 2 & MOST_TOKENS) - (fired >> 5);
    }
    of[COUNT_OCCUPANCY] += (uint64_t)sum;
    of[COUNT_PEAK_OCCUPANCY] = max_u64(of[COUNT_PEAK_OCCUPANCY], (uint64_t)peak);
}

static void count_channel(struct statistics *statistics, const struct cycle_block *block,
                          uint32_t index)
{
    const struct design *design = block->design;
    const struct channel *channel = &design->channels[index];
    const uint8_t *handshakes = block_handshakes(block, index);
    struct counts *counts = &statistics->channels[index];
    uint64_t transfers = count_equal(handshakes, block->length, TRANSFER);
    counts->of[COUNT_STALL_OUT] += count_equal(handshakes, block->length, VALID);
    counts->of[COUNT_STALL_IN] += count_equal(handshakes, block->length, READY);
    count_column_activity(counts, block, handshakes, TRANSFER, transfers);
    if (channel->to != NO_INDEX && is_switch(&design->elements[channel->to]))
        statistics->elements[channel->to].of[COUNT_TOKENS_IN] += transfers;
    if (channel->feeder != NO_INDEX && channel->from != NO_INDEX) {
        struct cycle_event event = route_event(design, channel);
        count_alike(statistics, &event,
                    count_equal(block_handshakes(block, channel->feeder), block->length, TRANSFER));
    }
}

void statistics_count_block(struct statistics *statistics, const struct cycle_block *block)
{
    const struct design *design = block->design;
    if (block->length == 0)
        return;
    statistics->cycles = max_u64(statistics->cycles, block->first + block->length);
    for (uint32_t e = 0; e < design->count.elements; e++) {
        if (design->elements[e].kind == ELEMENT_FIFO)
            count_occupancy(&statistics->elements[e], block_states(block, e), block->length);
        count_states(statistics, block, e);
    }
    for (uint32_t c = 0; c < design->count.channels; c++)
        count_channel(statistics, block, c);
}

static void add_counts(struct counts sums[], const struct counts more[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (size_t field = 0; field < ELEMENT_FIELDS; field++)
            sums[i].of[field] = field == COUNT_PEAK_OCCUPANCY
                                    ? max_u64(sums[i].of[field], more[i].of[field])
                                    : sums[i].of[field] + more[i].of[field];
}

void statistics_add(struct statistics *sum, const struct statistics *more)
{
    sum->cycles += more->cycles;
    for (size_t kind = 0; kind < CYCLE_KINDS; kind++)
        sum->events[kind] += more->events[kind];
    add_counts(sum->elements, more->elements, sum->design->count.elements);
    add_counts(sum->channels, more->channels, sum->design->count.channels);
}

/* By field, each as the difference from its neighbour, which it mostly resembles. */
static void put_counts(struct bytes *out, const struct counts counts[], size_t count, size_t fields)
{
    for (size_t field = 0; field < fields; field++)
        for (size_t i = 0; i < count; i++)
            bytes_append_varint(out,
                                zigzag(counts[i].of[field] - (i ? counts[i - 1].of[field] : 0)));
}

static void take_counts(struct cursor *in, struct counts counts[], size_t count, size_t fields)
{
    for (size_t field = 0; field < fields; field++)
        for (size_t i = 0; i < count; i++)
            counts[i].of[field] = unzigzag(cursor_varint(in)) + (i ? counts[i - 1].of[field] : 0);
}

void statistics_encode(const struct statistics *statistics, struct bytes *out)
{
    bytes_append_varint(out, statistics->cycles);
    for (size_t kind = 0; kind < CYCLE_KINDS; kind++)
        bytes_append_varint(out, statistics->events[kind]);
    put_counts(out, statistics->elements, statistics->design->count.elements, ELEMENT_FIELDS);
    put_counts(out, statistics->channels, statistics->design->count.channels, CHANNEL_FIELDS);
}

void statistics_decode(struct statistics *statistics, struct cursor *in)
{
    statistics->cycles = cursor_varint(in);
    for (size_t kind = 0; kind < CYCLE_KINDS; kind++)
        statistics->events[kind] = cursor_varint(in);
    take_counts(in, statistics->elements, statistics->design->count.elements, ELEMENT_FIELDS);
    take_counts(in, statistics->channels, statistics->design->count.channels, CHANNEL_FIELDS);
}

uint64_t statistics_event_count(const struct statistics *statistics)
{
    uint64_t count = 0;
    for (size_t kind = 0; kind < CYCLE_KINDS; kind++)
        count += statistics->events[kind];
    return count;
}

uint64_t idle_cycles(const struct statistics *statistics, const struct counts *counts)
{
    const uint64_t *of = counts->of;
    return range_size((struct range){of[COUNT_ACTIVE] + of[COUNT_STALL_IN] + of[COUNT_STALL_OUT],
                                     statistics->cycles});
}

double utilization_of(const struct statistics *statistics, const struct counts *counts)
{
    return statistics->cycles ? (double)counts->of[COUNT_ACTIVE] / (double)statistics->cycles : 0;
}

double occupancy_of(const struct statistics *statistics, const struct counts *counts)
{
    return statistics->cycles ? (double)counts->of[COUNT_OCCUPANCY] / (double)statistics->cycles
                              : 0;
}

double interval_of(const struct counts *counts)
{
    const uint64_t *of = counts->of;
    return of[COUNT_ACTIVE] > of[COUNT_RUNS] ? (double)(of[COUNT_LAST] - of[COUNT_FIRST]) /
                                                   (double)(of[COUNT_ACTIVE] - of[COUNT_RUNS])
                                             : 0;
}
