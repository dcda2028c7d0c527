#include "fabric/trace/block.h"

enum {
    LONGEST_BLOCK = 63 * 64, /* at a power of two, the columns would compete for cache sets */
    BLOCK_BYTES = 2 << 20,
};

bool block_create(struct cycle_block *block, const struct design *design,
                  struct allocations *allocations)
{
    size_t width = max_u64((size_t)design->count.channels + design->count.elements, 1);
    size_t capacity = min_u64(BLOCK_BYTES / width, LONGEST_BLOCK);
    capacity = capacity < 64 ? max_u64(capacity, 1) : ((capacity / 64 - 1) | 1) * 64;
    *block = (struct cycle_block){design, .capacity = capacity};
    return ALLOCATE(allocations, block->columns, width * capacity);
}

struct cycle_block block_within(const struct cycle_block *block, struct range window)
{
    struct range kept = range_overlap(range_at(block->first, block->length), window);
    return (struct cycle_block){block->design, kept.start, range_size(kept), block->capacity,
                                block->columns +
                                    (range_is_empty(kept) ? 0 : kept.start - block->first)};
}

/* Adds `token` to the state in each cycle in which one of the channels moves one. */
static void add_transfers(const struct cycle_block *block, const struct element *element,
                          enum side side, uint8_t *restrict states)
{
    const uint8_t token = is_switch(element) ? 0 : firing_state(side == INPUTS, side) - ACTIVE;
    const uint8_t most = (uint8_t)(token * MOST_TOKENS);
    const size_t length = block->length;
    for (uint32_t i = 0; i < element->channel_count[side]; i++) {
        const uint8_t *restrict handshakes = block_handshakes(block, element->channels[side][i]);
        for (size_t t = 0; t < length; t++) {
            uint8_t added = (uint8_t)(states[t] + ((states[t] & most) == most ? 0 : token));
            states[t] = handshakes[t] == TRANSFER ? added | ACTIVE : states[t];
        }
    }
}

/* From the highest port down, so that the lowest stays. */
static void add_output_stalls(const struct cycle_block *block, const struct element *element,
                              uint8_t *restrict states)
{
    const size_t length = block->length;
    for (uint32_t i = element->channel_count[OUTPUTS]; i-- > 0;) {
        uint32_t channel = element->channels[OUTPUTS][i];
        const uint8_t *restrict handshakes = block_handshakes(block, channel);
        const uint8_t stall = stall_state(
            STALLED_OUT, min_u64(block->design->channels[channel].from_port, MEMORY_LANE - 1));
        for (size_t t = 0; t < length; t++)
            states[t] =
                ((handshakes[t] == VALID) & ((states[t] & 3) != ACTIVE)) ? stall : states[t];
    }
}

/* It is offered some operands and not others. */
static void add_input_stalls(const struct cycle_block *block, const struct element *element,
                             uint8_t *restrict states)
{
    const size_t length = block->length;
    uint8_t offered[LONGEST_BLOCK];
    memset(offered, 0, length);
    for (uint32_t i = 0; i < element->channel_count[INPUTS]; i++) {
        const uint8_t *restrict handshakes = block_handshakes(block, element->channels[INPUTS][i]);
        for (size_t t = 0; t < length; t++)
            offered[t] |= handshakes[t] & VALID;
    }
    for (uint32_t i = 0; i < element->channel_count[INPUTS]; i++) {
        uint32_t channel = element->channels[INPUTS][i];
        const uint8_t *restrict handshakes = block_handshakes(block, channel);
        const uint8_t stall = stall_state(
            STALLED_IN, min_u64(block->design->channels[channel].to_port, MEMORY_LANE - 1));
        for (size_t t = 0; t < length; t++)
            states[t] = (offered[t] & ~handshakes[t] & (states[t] == IDLE)) ? stall : states[t];
    }
}

void block_derive(struct cycle_block *block, bool also_own)
{
    for (uint32_t e = 0; e < block->design->count.elements; e++) {
        const struct element *element = &block->design->elements[e];
        uint8_t *states = block_states(block, e);
        if (!element->has_own_states) {
            memset(states, IDLE, block->length);
            add_transfers(block, element, INPUTS, states);
            if (!is_switch(element))
                add_transfers(block, element, OUTPUTS, states);
            if (!is_wiring(element) && element->channel_count[INPUTS] > 1)
                add_input_stalls(block, element, states);
        }
        if (!element->has_own_states || also_own)
            add_output_stalls(block, element, states);
    }
}

bool state_event(const struct design *design, uint32_t element, uint8_t state,
                 struct cycle_event *event)
{
    enum activity activity = activity_in(state);
    if (activity == IDLE || (activity == ACTIVE && is_switch(&design->elements[element])))
        return false;
    *event = activity == ACTIVE
                 ? (struct cycle_event){0, element, state >> 2 & MOST_TOKENS, state >> 5,
                                        .kind = NODE_FIRE}
                 : (struct cycle_event){
                       0, element, .kind = activity == STALLED_IN ? NODE_STALL_IN : NODE_STALL_OUT,
                       .lane = state >> 2};
    return true;
}

struct cycle_event route_event(const struct design *design, const struct channel *output)
{
    return (struct cycle_event){0,
                                output->from,
                                design->channels[output->feeder].to_port,
                                output->edge == NO_INDEX ? 0 : output->edge,
                                .kind = ROUTE_USE,
                                .lane = (uint8_t)output->from_port};
}

size_t block_events(const struct cycle_block *block, size_t offset, struct cycle_event events[])
{
    const struct design *design = block->design;
    size_t count = 0;
    for (uint32_t e = 0; e < design->count.elements; e++) {
        uint8_t state = block_states(block, e)[offset];
        if (state == IDLE)
            continue;
        if (state_event(design, e, state, &events[count])) {
            count++;
            continue;
        }
        const struct element *element = &design->elements[e];
        for (uint32_t i = 0; i < element->channel_count[OUTPUTS]; i++) {
            const struct channel *output = &design->channels[element->channels[OUTPUTS][i]];
            if (output->feeder != NO_INDEX &&
                block_handshakes(block, output->feeder)[offset] == TRANSFER)
                events[count++] = route_event(design, output);
        }
    }
    for (size_t i = 0; i < count; i++)
        events[i].cycle = block->first + offset;
    return count;
}

static bool is_stored(const struct design *design, uint32_t column)
{
    return column < design->count.channels ||
           design->elements[column - design->count.channels].has_own_states;
}

void block_encode(const struct cycle_block *block, struct bytes *out)
{
    const struct design *design = block->design;
    bytes_append_varint(out, block->first);
    bytes_append_varint(out, block->length);
    for (uint32_t i = 0; block->length && i < design->count.channels + design->count.elements; i++)
        if (is_stored(design, i))
            bytes_append(out, block_handshakes(block, i), block->length);
}

bool block_decode(struct cycle_block *block, struct cursor *in)
{
    const struct design *design = block->design;
    block->first = cursor_varint(in);
    uint64_t length = cursor_varint(in);
    block->length = length <= block->capacity && block->first <= UINT64_MAX - length ? length : 0;
    for (uint32_t i = 0; block->length && i < design->count.channels + design->count.elements;
         i++) {
        const uint8_t *column = is_stored(design, i) ? cursor_take(in, length) : NULL;
        if (column)
            memcpy(block_handshakes(block, i), column, length);
    }
    block->length = in->failed ? 0 : block->length;
    block_derive(block, false);
    return !in->failed && block->length == length;
}
