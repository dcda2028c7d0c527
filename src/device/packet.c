/* XRT hands the packet of a dead xrt::run to the next one without clearing it, so a count that the
 * new run leaves unset would be the old run's. The device therefore takes the count out of the
 * packet and remembers it for as long as the same run comes back.
 *
 * It tells runs apart by a spare bit of the header, the mark, which it inverts when it finishes a
 * packet. A run restores the header that it first started with, so the same run comes back with the
 * same mark and a new run with the other.
 *
 * A run that is twice in one runlist may come back finished, with its header not restored. The
 * driver gives a chain's links no state, so another spare bit tells of that, in a field that XRT
 * sets for each new run. */
#include "device/packet.h"

#include "base/range.h"

enum {
    WORD = sizeof(uint32_t),
    STATE_BITS = 0xf,
    MARK_BIT = 1 << 5,
    FINISHED_LINK_BIT = 1 << 30,
    /* After the header and the one word of unit mask that weft's xclbins lead to. */
    COUNT_WORD = 2 + REGISTER_COUNT / WORD,
    FAILED_LINK_WORD = 3,
    HEALTH_VERSION = 1,
};

static unsigned field(const struct packet *packet, unsigned shift, unsigned bits)
{
    return packet->words[0] >> shift & ((1U << bits) - 1);
}

static bool has_word(const struct packet *packet, unsigned index)
{
    return index < packet->size / WORD;
}

static struct cursor payload_of(const struct packet *packet)
{
    struct cursor whole = cursor_over(packet->words, packet->size);
    cursor_take(&whole, WORD);
    return cursor_split(&whole, (uint64_t)field(packet, 12, 11) * WORD);
}

enum packet_opcode packet_opcode(const struct packet *packet)
{
    return field(packet, 23, 5);
}

void packet_start(struct packet *packet, void *memory, uint64_t size)
{
    *packet = (struct packet){.words = memory, .size = size, .count = COUNT_UNSET};
    if (has_word(packet, COUNT_WORD))
        packet->words[COUNT_WORD] = COUNT_UNSET;
}

void packet_adopt(struct packet *packet)
{
    bool mark = packet->words[0] & MARK_BIT;
    if ((packet->words[0] & (STATE_BITS | FINISHED_LINK_BIT)) == STATE_NEW &&
        mark != packet->mark) {
        packet->mark = mark;
        packet->count = COUNT_UNSET;
    } else if (packet->holds_health) {
        memcpy(packet->words + 1, packet->under_health, sizeof packet->under_health);
    }
    packet->holds_health = false;
    if (has_word(packet, COUNT_WORD) && packet->words[COUNT_WORD] != COUNT_UNSET) {
        packet->count = packet->words[COUNT_WORD];
        packet->words[COUNT_WORD] = COUNT_UNSET;
    }
}

static void read_registers(struct cursor *payload, uint32_t count, struct call *call)
{
    size_t size = min_u64(payload->left, REGISTER_COUNT);
    const uint8_t *registers = cursor_take(payload, size);
    if (registers)
        memcpy(call->registers, registers, size);
    put_uint(call->registers + REGISTER_COUNT, count, WORD);
}

static void read_code(struct cursor *payload, bool is_preemptible, struct call *call)
{
    call->has_code = true;
    call->code_address = cursor_uint(payload, 8);
    if (is_preemptible)
        cursor_take(payload, 16); /* where to save and restore */
    call->code_size = cursor_uint(payload, WORD);
}

bool packet_take_call(struct packet *packet, struct call *call, struct error *error)
{
    packet_adopt(packet);
    struct cursor payload = payload_of(packet);
    *call = (struct call){.unit_mask = (uint32_t)cursor_uint(&payload, WORD)};
    cursor_take(&payload, (uint64_t)field(packet, 10, 2) * WORD); /* further unit masks */
    enum packet_opcode opcode = packet_opcode(packet);
    if (opcode == OPCODE_START_UNIT)
        read_registers(&payload, packet->count, call);
    else if (opcode >= OPCODE_START_CODE && opcode <= OPCODE_START_SELF_CONTAINED)
        read_code(&payload, opcode != OPCODE_START_CODE, call);
    else
        return fail(error, "the packet has the unsupported opcode %u", opcode);
    return !payload.failed || fail(error, "the packet's length is wrong");
}

bool packet_read_chain(const struct packet *packet, struct cursor *handles, struct error *error)
{
    struct cursor payload = payload_of(packet);
    uint64_t count = cursor_uint(&payload, WORD);
    cursor_take(&payload, 5 * WORD);
    *handles = cursor_split(&payload, count * sizeof(uint64_t));
    return (count > 0 && !payload.failed) || fail(error, "the runlist's packet has a wrong length");
}

void packet_set_health(struct packet *packet, uint32_t txn_op_idx, uint32_t ctx_pc)
{
    struct health health = {HEALTH_VERSION, .txn_op_idx = txn_op_idx, .ctx_pc = ctx_pc};
    if (!has_word(packet, sizeof health / WORD))
        return;
    if (!packet->holds_health)
        memcpy(packet->under_health, packet->words + 1, sizeof health);
    packet->holds_health = true;
    memcpy(packet->words + 1, &health, sizeof health);
}

void packet_set_failed_link(struct packet *chain, uint32_t index)
{
    if (has_word(chain, FAILED_LINK_WORD))
        chain->words[FAILED_LINK_WORD] = index;
}

static void finish_with(struct packet *packet, uint32_t header)
{
    /* XRT polls the state, and must see the results once it sees that. */
    __atomic_store_n(packet->words, (header & ~(uint32_t)MARK_BIT) | (packet->mark ? 0 : MARK_BIT),
                     __ATOMIC_RELEASE);
}

void packet_finish(struct packet *packet, enum packet_state state)
{
    finish_with(packet, (packet->words[0] & ~(uint32_t)STATE_BITS) | state);
}

void packet_finish_link(struct packet *packet)
{
    finish_with(packet, packet->words[0] | FINISHED_LINK_BIT);
}
