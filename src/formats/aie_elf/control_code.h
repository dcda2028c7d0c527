/* Control code is the NPU's list of operations for one run. Of its operations the software device
 * has one, the block write, with which the code fills a kernel's registers. */
#pragma once

#include "base/containers/bytes.h"
#include "sim/kernel/registers.h"

/* Adds a write of one register to `code`, which starts empty. Returns the offset of the value. */
uint32_t control_code_add_write(struct bytes *code, unsigned offset, uint64_t value);

/* Carries out the writes. Trusts nothing in the code. */
bool control_code_run(const void *code, size_t size, uint8_t registers[REGISTERS_SIZE],
                      struct error *error);
