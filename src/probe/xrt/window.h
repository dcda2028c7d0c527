/* Which frames are recorded: all, a window of them, or the last ones. Before a window the objects
 * are only followed, and after it XRT's calls pass straight through. */
#pragma once

#include "probe/core/core.h"

extern struct window {
    atomic_bool is_open;
    _Atomic uint32_t over_in; /* the epoch of the stream whose window has closed */
    bool is_changing;
    uint64_t turn_frame, turn_time; /* with which the ring's latest turn began */
} window;

static inline bool window_is_open(void)
{
    return atomic_load_explicit(&window.is_open, memory_order_relaxed);
}

static inline bool window_is_over(void)
{
    uint32_t epoch = atomic_load_explicit(&window.over_in, memory_order_relaxed);
    return epoch && epoch == probe_epoch();
}

/* As a stream's first event is due. */
bool window_begin(struct spool *spool, struct error *error);
