/* XRT's command packets. A packet lies in memory that the program shares, says what to run, and is
 * where the program finds the outcome. Nothing in one is trusted. */
#pragma once

#include "base/cursor.h"
#include "sim/kernel/registers.h"

enum packet_state {
    STATE_NEW = 1,
    STATE_COMPLETED = 4,
    STATE_ERROR = 5,
    STATE_ABORTED = 6,
    STATE_TIMED_OUT = 8,
};

enum packet_opcode {
    OPCODE_START_UNIT = 0,
    OPCODE_ABORT = 4,
    OPCODE_CHAIN = 19,
    OPCODE_START_CODE = 20,
    OPCODE_START_PREEMPTIBLE_CODE = 21,
    OPCODE_START_SELF_CONTAINED = 22,
};

/* What the driver writes over the payload of a packet that timed out. */
struct health {
    uint32_t version, generation;
    uint32_t txn_op_idx, ctx_pc;
    uint32_t fatal_error[4];
};

struct packet {
    uint32_t *words;
    uint64_t size; /* in bytes */

    /* About the xrt::run that used the packet last; packet.c says why. */
    bool mark, holds_health;
    uint32_t count;
    uint8_t under_health[sizeof(struct health)];
};

/* What a packet asks to have run. */
struct call {
    uint32_t unit_mask;
    uint8_t registers[REGISTERS_SIZE]; /* filled here, unless there is control code to do it */
    bool has_code;
    uint64_t code_address, code_size;
};

void packet_start(struct packet *packet, void *memory, uint64_t size);
enum packet_opcode packet_opcode(const struct packet *packet);

/* Notes which run has submitted the packet. */
void packet_adopt(struct packet *packet);
/* Adopts the packet and reads it. */
bool packet_take_call(struct packet *packet, struct call *call, struct error *error);
/* Gives the handles of the chained packets, 8 bytes each. */
bool packet_read_chain(const struct packet *packet, struct cursor *handles, struct error *error);

void packet_set_health(struct packet *packet, uint32_t txn_op_idx, uint32_t ctx_pc);
void packet_set_failed_link(struct packet *chain, uint32_t index);
/* The program may reuse the packet from this moment. */
void packet_finish(struct packet *packet, enum packet_state state);
/* For a packet in a chain, whose state stays as it is. */
void packet_finish_link(struct packet *packet);
