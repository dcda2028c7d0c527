/* How a kernel is called: a block of registers, which XRT fills in the command packet (the xclbin
 * flow) or patches into control code (the ELF flows). These are their byte offsets. */
#pragma once

#include "sim/kernel/kernel.h"

enum {
    REGISTER_SIZE = 8,
    /* An address, or a scalar in the low half. What comes before is left to XRT's own arguments
     * and to the health data that a timeout writes over the start of a packet. */
    REGISTER_FIRST_ARGUMENT = 0x20,
    /* At one place for all kernels, and past what any flow writes for other arguments. */
    REGISTER_COUNT = 0x300,
    REGISTER_SCRATCHPAD = 0x308,
    REGISTER_IMAGE = 0x310, /* zero where the xclbin holds the image */
    REGISTERS_SIZE = 0x318,

    /* A command picks its kernel by one bit of a word. */
    MAX_KERNELS = 32,
    /* In the module flow, XRT's convention puts opcode, instr and ninstr before the others. */
    MODULE_LEADING_ARGUMENTS = 3,
};

/* The count that a program did not set. */
#define COUNT_UNSET UINT32_MAX

static inline unsigned register_of_argument(const struct kernel *kernel, unsigned index)
{
    return kernel->arguments[index].kind == ARGUMENT_SCRATCHPAD
               ? REGISTER_SCRATCHPAD
               : REGISTER_FIRST_ARGUMENT + index * REGISTER_SIZE;
}
