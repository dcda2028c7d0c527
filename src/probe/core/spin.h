/* A lock for a moment's work, which may be wanted in a signal handler that interrupted its holder.
 * So taking it can fail, and the caller then does without. Zeroed is free. */
#pragma once

#include "base/os/rawio.h"

#include <stdatomic.h>

struct spin {
    const void *_Atomic holder;
};

static inline bool spin_take(struct spin *spin)
{
    enum {
        MOST_TRIES = 100000
    };
    const void *self = &errno; /* which is each thread's own */
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        const void *holder = NULL;
        if (atomic_compare_exchange_strong(&spin->holder, &holder, self))
            return true;
        if (holder == self)
            break;
        KERNEL(sched_yield, 0);
    }
    return false;
}

static inline void spin_release(struct spin *spin)
{
    spin->holder = NULL;
}
