/* Which recorded call a call is made within, as when a POSIX read becomes a DFS read, and that an
 * array read. */
#pragma once

#include "storage/record/op.h"

enum {
    NOT_NUMBERED = 1, /* a call under way that has been nobody's parent yet */
};

/* Each API has a place of its own, so one that a longjmp leaves set is mended by its next call. */
extern __thread struct nesting {
    uint32_t open;            /* a bit for each API that has a call here */
    uint32_t calls[MAX_APIS]; /* 0 outside any */
    uint32_t latest;
    struct beneath {                                   /* running sums, for the APIs of formats */
        uint64_t calls[DIRECTIONS], bytes[DIRECTIONS]; /* that reached the file system */
        uint64_t time, mpiio_calls;
    } beneath;
} nesting;

static inline uint32_t nesting_number(enum io_api api)
{
    if (nesting.calls[api] == NOT_NUMBERED) {
        nesting.latest = nesting.latest < NOT_NUMBERED || nesting.latest == UINT32_MAX
                             ? NOT_NUMBERED + 1
                             : nesting.latest + 1;
        nesting.calls[api] = nesting.latest;
    }
    return nesting.calls[api];
}

/* `call` is a number, NOT_NUMBERED or 0. */
static inline void nesting_set(enum io_api api, uint32_t call)
{
    nesting.calls[api] = call;
    nesting.open = call ? nesting.open | 1U << api : nesting.open & ~(1U << api);
}

static inline void nesting_enter(enum io_api api)
{
    nesting_set(api, NOT_NUMBERED);
}

static inline void nesting_leave(struct op *op)
{
    op->call = nesting.calls[op->api] > NOT_NUMBERED ? nesting.calls[op->api] : 0;
    nesting_set(op->api, 0);
}

/* 1 + the API in the nearest layer above that has a call under way; or 0. */
uint8_t nesting_parent_of(enum io_api api);

/* For an operation that has a parent. */
static inline void nesting_count_beneath(const struct op *op)
{
    struct beneath *beneath = &nesting.beneath;
    if (is_format_api(op->api))
        return;
    beneath->time += op_is_nested(op) ? 0 : op->end - op->start;
    beneath->mpiio_calls += op->api == API_MPIIO;
    if (op->api < API_MPIIO && op->parent > API_MPIIO && is_transfer(op)) {
        beneath->calls[op->kind] += !(op->flags & OP_IS_INLINE);
        beneath->bytes[op->kind] += op->length;
    }
}

/* False if the operation has no parent. */
static inline bool nesting_adopt(struct op *op)
{
    op->parent = nesting.open & ~(1U << op->api) ? nesting_parent_of(op->api) : 0;
    op->parent_call = op->parent ? nesting_number(op->parent - 1) : 0;
    return op->parent;
}
