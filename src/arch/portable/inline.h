/* See arch/arch.h. */
#pragma once

#include <stdint.h>

#define COUNTER_CLOCKSOURCE "none"

long kernel_call(long number, const uintptr_t arguments[6]);

static inline uint64_t read_counter(void)
{
    return 0;
}

static inline uint64_t counts_per_microsecond(void)
{
    return 0;
}

#define FRAMELESS_WRAPPER(name, choose)                                                            \
    __attribute__((visibility("default"))) long wrap_##name(void) __asm__(#name);                  \
    __attribute__((optimize("O2", "optimize-sibling-calls"))) long wrap_##name(void)               \
    {                                                                                              \
        return choose()(0);                                                                        \
    }
