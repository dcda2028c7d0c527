/* How an io_uring of this very process is read and logged. */
#pragma once

#include "probe/core/spin.h"
#include "storage/record/uring/uring.h"

struct own_ring {
    struct uring ring;
    _Atomic uintptr_t
        key; /* the memory of one of liburing's, or 1 + the descriptor; 0 in a free one */
    struct spin lock;
    uint32_t epoch;
    bool may_be_unmapped;
    struct uring_parameters parameters; /* unless it is liburing's */
};

extern const struct uring_host own_ring_host;
