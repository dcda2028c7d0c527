/* With valid alone the taker holds a channel up, and with ready alone the giver. With neither, both
 * may be busy, or one signal may only be waiting for the other. Which it is shows in how the
 * stretch ends, and in whether that signal is ever seen alone. */
#include "fabric/flow/stall_causes.h"

void stall_causes_stretch(const struct stall_causes *stall_causes, const struct cycle_block *block)
{
    for (uint32_t c = 0; c < block->design->count.channels; c++) {
        const uint8_t *handshakes = block_handshakes(block, c);
        uint8_t *column = stall_causes_of(stall_causes, c), sampled = 0;
        for (size_t t = block->length; t-- > 0 && (sampled = handshakes[t]) & NO_EDGE;)
            continue;
        for (size_t t = block->length; t-- > 0;) {
            sampled = handshakes[t] & NO_EDGE ? sampled : handshakes[t];
            column[t] = sampled & TRANSFER;
        }
    }
}

/* For a stretch with neither signal, by the handshake that ends it. */
static uint8_t cause_before(const struct handshake_style *style, uint8_t next)
{
    if (style->is_ready_an_answer)
        return READY;
    if (next == TRANSFER && style->may_follow_ready && !style->stalled && style->joint_rises)
        return VALID;
    if (style->starved)
        return 0;
    return next == TRANSFER || !style->taken_at_once ? READY : DOUBTFUL;
}

static void assign_channel(const struct stall_causes *stall_causes, const struct cycle_block *block,
                           uint32_t channel)
{
    const struct handshake_style *style = &stall_causes->styles[channel];
    const uint8_t *handshakes = block_handshakes(block, channel);
    uint8_t *column = stall_causes_of(stall_causes, channel), next = TRANSFER;
    const uint8_t before[] = {0, cause_before(style, VALID), cause_before(style, READY),
                              cause_before(style, TRANSFER)};
    bool is_setup = false, is_next_valid = false;
    for (size_t t = block->length; t-- > 0;) {
        uint8_t sampled = column[t];
        if (style->has_setup_cycle && !(handshakes[t] & NO_EDGE)) {
            is_setup = is_next_valid && !(sampled & VALID);
            is_next_valid = sampled & VALID;
        }
        next = sampled ?: next;
        column[t] = is_setup ? TRANSFER : sampled ?: before[next];
    }
    bool was_ready = stall_causes->was_ready[channel];
    for (size_t t = 0; t < block->length; t++) {
        was_ready = handshakes[t] == READY || (was_ready && column[t] != TRANSFER);
        if (was_ready && column[t] != READY)
            column[t] = column[t] == VALID ? VALID | DOUBTFUL : READY;
    }
    stall_causes->was_ready[channel] = was_ready;
}

static void assign_bus(const struct stall_causes *stall_causes, const struct cycle_block *block,
                       size_t t, uint32_t index, const struct bus_state *state)
{
    const uint32_t *channels = block->design->buses[index].channels;
    const struct bus_style *style = &stall_causes->bus_styles[index];
    uint8_t *request = stall_causes_of(stall_causes, channels[REQUEST]) + t;
    const struct open_request *burst = state->unfilled ?: state->oldest;
    if ((*request & TRANSFER) == VALID && burst && burst->so_far.beats > 0 &&
        burst->so_far.beats < burst->length)
        *request |= BEHIND;
    if (channels[WRITE_DATA] != NO_INDEX) {
        uint8_t *data = stall_causes_of(stall_causes, channels[WRITE_DATA]) + t;
        *data |= state->unfilled ? DUE : 0;
        *request |= !state->open_count && *data & VALID ? DUE : 0;
    }
    if (channels[RESPONSE] == NO_INDEX || !state->oldest || state->oldest == state->unfilled)
        return;
    uint8_t *response = stall_causes_of(stall_causes, channels[RESPONSE]) + t;
    bool is_late =
        style->peak_open == 1 || block->first + t - state->oldest->due_since >= style->least_delay;
    *response |= DUE | (is_late ? LATE : 0);
    /* A master that may ask no more is as good as stalled. Where it may have several requests open,
     * that is its own limit's doing, unless the slave is slower than it can be. */
    if (state->open_count >= style->peak_open && is_late && !((*response | *request) & VALID))
        *request = VALID;
}

void stall_causes_assign(const struct stall_causes *stall_causes, const struct cycle_block *block,
                         struct transaction_reader *transactions)
{
    const struct design *design = block->design;
    for (uint32_t c = 0; c < design->count.channels; c++)
        assign_channel(stall_causes, block, c);
    for (size_t t = 0; design->bus_count && t < block->length; t++) {
        transaction_reader_advance(transactions, block->first + t);
        for (uint32_t b = 0; b < design->bus_count; b++)
            assign_bus(stall_causes, block, t, b, &transactions->buses[b]);
    }
}
