#include "formats/aie_elf/control_code.h"

#include "base/cursor.h"
#include "base/range.h"

/* Format 0.1, for an AIE2P array of six rows, one column and one row of memory tiles. The count of
 * operations and the code's size follow. */
static const uint8_t PREAMBLE[8] = {0, 1, 4, 6, 1, 1};

enum {
    HEADER_SIZE = 16,
    BLOCK_WRITE = 1,
    WRITE_HEADER_SIZE = 16,
    WRITE_SIZE = WRITE_HEADER_SIZE + REGISTER_SIZE,
};

uint32_t control_code_add_write(struct bytes *code, unsigned offset, uint64_t value)
{
    if (code->size == 0) {
        bytes_append(code, PREAMBLE, sizeof PREAMBLE);
        bytes_append_uint(code, 0, HEADER_SIZE - sizeof PREAMBLE);
    }
    bytes_append_uint(code, BLOCK_WRITE, 8);
    bytes_append_uint(code, offset, 4);
    bytes_append_uint(code, WRITE_SIZE, 4);
    bytes_append_uint(code, value, REGISTER_SIZE);
    if (code->failed)
        return 0;
    uint8_t *totals = code->data + sizeof PREAMBLE;
    put_uint(put_uint(totals, (code->size - HEADER_SIZE) / WRITE_SIZE, 4), code->size, 4);
    return (uint32_t)code->size - REGISTER_SIZE;
}

static bool run_write(struct cursor *code, uint8_t registers[REGISTERS_SIZE])
{
    uint64_t operation = cursor_uint(code, 8);
    uint64_t offset = cursor_uint(code, 4);
    uint64_t size = cursor_uint(code, 4) - WRITE_HEADER_SIZE;
    const uint8_t *data = cursor_take(code, size);
    if (!data || operation != BLOCK_WRITE || !fits_within(offset, size, REGISTERS_SIZE))
        return false;
    memcpy(registers + offset, data, size);
    return true;
}

bool control_code_run(const void *code, size_t size, uint8_t registers[REGISTERS_SIZE],
                      struct error *error)
{
    struct cursor cursor = cursor_over(code, size);
    cursor_take(&cursor, sizeof PREAMBLE);
    uint32_t operations = (uint32_t)cursor_uint(&cursor, 4);
    cursor_take(&cursor, 4);
    for (uint32_t i = 0; i < operations; i++)
        if (!run_write(&cursor, registers))
            return fail(error, "the ELF was not made by `weft pack`: its operation %u is unknown",
                        i);
    return !cursor.failed || fail(error, "the ELF's control code is cut short");
}
