/* The clock that all layers share, in nanoseconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

enum {
    NS_PER_MS = 1000000,
    NS_PER_SECOND = 1000000000,
};

static inline uint64_t clock_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

/* CLOCK_MONOTONIC, or its coarse form in a process that may not read the processor's counter. */
extern _Atomic clockid_t shared_clock;

static inline uint64_t clock_now(void)
{
    return clock_read(shared_clock);
}

/* Whether that clock is the processor's counter, which the kernel has then found steady, and equal
 * on all processors. */
bool counter_is_steady(void);

/* For times from outside: 0 for one that is negative, absurd or no number. */
static inline uint64_t nanoseconds_in(double seconds)
{
    return seconds > 0 && seconds < 9e9 ? (uint64_t)(seconds * NS_PER_SECOND + 0.5) : 0;
}

/* One instant by that clock and by the calendar. */
struct moment {
    uint64_t clock, date;
};

static inline struct moment moment_now(void)
{
    return (struct moment){
        clock_now(),
        clock_read(shared_clock == CLOCK_MONOTONIC ? CLOCK_REALTIME : CLOCK_REALTIME_COARSE)};
}
