/* What a wrapper of any storage API does around its call: op_begin, the call, op_end, and then
 * io_log with the file. */
#pragma once

#include "probe/storage/nesting.h"
#include "probe/storage/symbols.h"
#include "probe/storage/ticks.h"
#include "probe/storage/writer.h"

static inline uint32_t handle_of_fd(long fd)
{
    return (int)fd < 0 ? 0 : (uint32_t)fd + 1;
}

/* `real` is the function that the program called, or NULL. */
static inline void op_start(struct real *real, struct op *op)
{
    op->function = real ? function_number(real) : 0;
    nesting_enter(op->api);
    op->start = ticks_now();
}

static inline struct op op_begin(struct real *real, enum io_api api, enum op_kind kind)
{
    struct op op = {.api = api, .kind = kind};
    op_start(real, &op);
    return op;
}

/* For what is logged without being timed. */
static inline struct op op_instant(struct real *real, enum io_api api, enum op_kind kind)
{
    uint64_t now = ticks_now();
    struct op op = {now, now, .api = api, .kind = kind,
                    .function = real ? function_number(real) : 0};
    nesting_adopt(&op);
    return op;
}

static inline void op_end_at(struct op *op, uint64_t time, bool has_failed)
{
    op->end = time;
    op->error = has_failed ? (uint16_t)errno : 0;
    nesting_leave(op);
    nesting_adopt(op);
}

static inline void op_end(struct op *op, bool has_failed)
{
    op_end_at(op, ticks_now(), has_failed);
}

/* Makes a call that gives a negative int to fail, as `op`. */
static inline long invoke_timed(const struct libc_call *call, struct op *op)
{
    op_start(call->real, op);
    long result = invoke_int(call);
    op_end(op, result < 0);
    return result;
}
