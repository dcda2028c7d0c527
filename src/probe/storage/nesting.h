/* Which recorded call a call is made within, as when a POSIX read becomes a DFS read, and that an
 * array read. */
#pragma once

#include "storage/record/op.h"

enum {
    NOT_NUMBERED = 1, /* a call under way that has been nobody's parent yet */
};

/* Each API has a place of its own, so one that a longjmp leaves set is mended by its next call. */
extern __thread struct nesting {
    uint32_t calls[API_COUNT]; /* 0 outside any */
    uint32_t latest;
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

static inline void nesting_enter(enum io_api api)
{
    nesting.calls[api] = NOT_NUMBERED;
}

static inline void nesting_leave(struct op *op)
{
    op->call = nesting.calls[op->api] > NOT_NUMBERED ? nesting.calls[op->api] : 0;
    nesting.calls[op->api] = 0;
}

/* False if the thread is in no call of that API. */
static inline bool nesting_adopt(struct op *op, enum io_api parent)
{
    if (!nesting.calls[parent])
        return false;
    op->parent = 1 + parent;
    op->parent_call = nesting_number(parent);
    return true;
}
