/* clock_now at a third of the cost. Where the kernel's own clock is the processor's counter, a busy
 * process reads that directly, and each thread sets it right by the kernel's every millisecond. */
#pragma once

#include "arch/arch.h"
#include "base/os/clock.h"
#include "store/write/collector.h"

#include <stdatomic.h>

/* Nanoseconds per tick, times 2^32; 0 until it has been measured. */
extern _Atomic uint64_t tick_scale;
/* Each is read once, so a signal handler may change them at any point. */
extern __thread volatile uint64_t tick_offset, tick_anchor;
/* What ticks_now last gave this thread. */
extern __thread uint64_t tick_latest;

__attribute__((cold)) uint64_t ticks_anchor(void);
/* To be called now and then, on the private stack. `collector` may be NULL. */
void ticks_calibrate(const struct collector *collector);
void ticks_go_without_counter(void);

static inline uint64_t ticks_scaled(uint64_t ticks, uint64_t scale)
{
    return (uint64_t)((unsigned __int128)ticks * scale >> 32);
}

static inline uint64_t ticks_now(void)
{
    uint64_t scale = atomic_load_explicit(&tick_scale, memory_order_relaxed);
    if (!scale)
        return tick_latest = clock_now();
    uint64_t scaled = ticks_scaled(read_counter(), scale);
    return tick_latest = scaled - tick_anchor < NS_PER_MS ? scaled + tick_offset : ticks_anchor();
}
